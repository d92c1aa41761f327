conda: [nodejs==24.16.0]
version: [node, --version]
