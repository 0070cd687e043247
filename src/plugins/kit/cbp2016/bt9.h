// Entries include this name, but use nothing from it.
