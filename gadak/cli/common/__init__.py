"""What several commands share: options, opening the mirror, output, messages and progress."""
