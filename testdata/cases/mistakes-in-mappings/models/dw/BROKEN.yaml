columns:
  ID: NUMBR
  NAME: VARCHAR2(10) PRIMARY KEY
primary_key: [IDD]
