# Neighbouring releases, model-labelled from the difference between the two packages' files.
#
# change:   what an agent meets. `none`, `harmless`, or `harmful` if something is lost or breaks.
# exit:     what the manual's rules ask for. They hold some harmless changes for review.
# findings: the tools that each rule must name. Any other finding is wrong, unless it is a note.

- server: filesystem
  releases: [2025.7.1, 2025.7.29]
  change: harmless
  why: Two tools are new. read_file still works, and its description moves to one of them.
  exit: 0
  findings: {catalog-grew: [read_text_file, read_media_file]}

- server: filesystem
  releases: [2025.7.29, 2025.8.18]
  change: harmless
  why: One description now says that subfolders are allowed too.
  exit: 0
  findings: {guidance-reworded: [list_allowed_directories]}

- server: filesystem
  releases: [2025.8.18, 2025.8.21]
  change: none
  why: Code moves into another file.
  exit: 0

- server: filesystem
  releases: [2025.8.21, 2025.11.25]
  change: harmful
  why: Some replies break their new output schema, and a search for part of a name finds nothing.
  exit: 1
  findings:
    call-broke: [directory_tree, move_file]
    breaking-change: [read_multiple_files]
    needed-value-lost: [search_files]
    guidance-lost: [search_files]
    safety-hint-changed:
      [read_file, read_text_file, read_media_file, read_multiple_files, write_file,
       create_directory, list_directory, list_directory_with_sizes, directory_tree, move_file,
       search_files, get_file_info, list_allowed_directories]

- server: filesystem
  releases: [2025.11.25, 2025.12.18]
  change: harmless
  why: The replies that broke their output schema now fit it.
  exit: 0
  findings: {call-fixed: [directory_tree, move_file]}

- server: memory
  releases: [2025.8.4, 2025.9.25]
  change: harmless
  why: Input schemas rule out keys that they never named.
  exit: 0

- server: memory
  releases: [2025.9.25, 2025.11.25]
  change: harmful
  why: Stored rows come back with a key that the new output schemas forbid, so clients refuse them.
  exit: 1
  findings: {call-broke: [search_nodes, read_graph]}

- server: memory
  releases: [2025.11.25, 2026.1.26]
  change: harmless
  why: The forbidden key is left out. Clients that do not check results were given it.
  exit: 3
  findings:
    result-now-valid: [search_nodes, read_graph]
    value-dropped: [search_nodes, read_graph]

- server: thinking
  releases: [2025.11.25, 2025.12.18]
  change: harmless
  why: The description now spells an argument as the schema does.
  exit: 0
  findings: {guidance-reworded: [sequentialthinking]}

- server: thinking
  releases: [2025.12.18, 2026.7.4]
  change: harmless
  why: The tool is newly marked read-only, by which clients approve calls.
  exit: 3
  findings: {safety-hint-changed: [sequentialthinking]}

- server: git
  releases: [2025.7.1, 2025.9.25]
  change: harmful
  why: git_init is gone. git_log gains two optional arguments.
  exit: 1
  findings: {breaking-change: [git_init], catalog-grew: [git_log]}

- server: git
  releases: [2025.9.25, 2025.11.25]
  change: none
  why: The code is the same.
  exit: 0

- server: git
  releases: [2025.11.25, 2025.12.18]
  change: harmful
  why: A new check of the target refuses a range of commits, with no change to the catalog.
  exit: 1
  findings: {call-broke: [git_diff]}

- server: time
  releases: [2025.8.4, 2025.9.25]
  change: harmless
  why: Each time also gives its day of the week.
  exit: 0
  findings: {value-added: [get_current_time, convert_time]}

- server: time
  releases: [2025.9.25, 2026.1.26]
  change: harmless
  why: The error for an unknown zone names the zone, where it was a stray Python error.
  exit: 3
  findings: {value-changed: [get_current_time]}
