columns:
  ID: INTEGER NOT NULL
  NAME: VARCHAR(40) NOT NULL
  CITY: VARCHAR(40)
  BOSS: INTEGER
primary_key: [ID]
unique_keys: {CHECKED_NAME_UK: [NAME]}
foreign_keys:
  CHECKED_CITY_FK: {columns: [CITY], references: CITIES, parent_columns: [NAME]}
  CHECKED_BOSS_FK: {columns: [BOSS], references: CHECKED, parent_columns: [ID]}
checks: {CHECKED_ID_CK: ID > 0}
