"""The torch modules. Importing one needs the `neural` extra."""
