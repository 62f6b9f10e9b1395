"""Every limit on learning and policy optimisation. Past one, a call is refused at once."""

TABLE_ENTRIES = 100_000_000  # States × actions of a table, and × the horizon of an exact method.
BASIS_FEATURES = 10_000_000  # Tiles, cosines or wavelets in one basis.
MODEL_PREDICTIONS = 10_000_000  # Pairs × outcomes, or × inputs, that `fit_model` tabulates.
ONE_HOT_ENTRIES = 100_000_000  # Steps in a policy's batch × the length of a one-hot observation.
POLICY_FILE_BYTES = 2_147_483_648  # A saved policy, once unpacked.
