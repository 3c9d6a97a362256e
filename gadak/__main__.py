from gadak.cli import main

main()
