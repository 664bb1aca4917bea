source: erp.CUSTOMERS
target: dw.SYNCED
ikm: sync
filter: CITY <> 'Oslo'
scope: CITY <> 'Oslo'
max_deletes: 5%
