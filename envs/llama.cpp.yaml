# The CPU build. The rest of a build's name differs between platforms.
conda: ["llama.cpp==9222 cpu_*"]
# It prints its version to standard error.
version: [sh, -c, "llama-server --version 2>&1"]
