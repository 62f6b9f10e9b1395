- id: rlproof
  name: check the derivations in documents
  description: Fails if a displayed step of a changed document is refuted.
  entry: rlproof check --quiet --allow-unread --allow-empty
  language: python
  files: (?i)\.(tex|md|qmd|rst|ipynb)$
  require_serial: true

- id: rlproof-claims
  name: check Python files of claims
  description: Runs each changed file whose name ends in claims.py, and fails unless its claims hold.
  entry: rlproof check --quiet
  language: python
  files: claims\.py$
  require_serial: true
