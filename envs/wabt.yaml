# This package's programs print 1.0.39. A runtime records both versions.
conda: [wabt==1.0.40]
version: [wasm2wat, --version]
