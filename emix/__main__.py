from emix.cli import main

main()
