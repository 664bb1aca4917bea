source: erp.CUSTOMERS
target: dw.UPSERTED
lkm: sql-to-sql
options: {DETECTION_STRATEGY: MINUS, RECYCLE_ERRORS: true, ANALYZE_TARGET: true}
