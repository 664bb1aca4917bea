columns:
  code: VARCHAR(10) NOT NULL
  name: VARCHAR(40) NOT NULL
  price: NUMERIC(8,2)
  change_flag: VARCHAR(1) NOT NULL
  changed_at: TIMESTAMP NOT NULL
primary_key: [code]
