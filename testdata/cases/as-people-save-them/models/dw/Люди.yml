columns:
  NO: INTEGER NOT NULL
  ON: TEXT
  Größe: REAL
  名前: TEXT
primary_key: no
