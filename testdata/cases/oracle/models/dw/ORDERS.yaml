columns:
  CODE: VARCHAR2(10) NOT NULL
  REGION: VARCHAR2(20)
primary_key: [CODE]
