"""What the host linker reads in ELF files and linker scripts."""
