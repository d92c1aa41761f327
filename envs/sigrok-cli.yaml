# conda-forge has no build, so this comes from PATH.
missing: Install Debian's package sigrok-cli.
