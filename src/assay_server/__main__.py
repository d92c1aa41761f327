from assay_server.server import main

main()
