from assay_server.cli import main

main()
