extends: incremental-update
steps:
  - {name: Load a file, unconverted: it is Jython, sql: import os}
