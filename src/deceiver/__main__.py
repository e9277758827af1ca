from deceiver.console.cli.app import main

main()
