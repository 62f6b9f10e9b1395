"""Every limit on a model's file or drawing. Past one, the model is refused."""

ARCHIVE_BYTES = 4_000_000_000  # The arrays of an .npz model, unpacked.
DRAWING_BYTES = 20_000_000  # The text file of a maze.
GRID_CELLS = 1_000_000  # Cells of a maze or a cliff grid, walls included.
