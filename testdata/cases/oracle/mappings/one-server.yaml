source: beside.ORDERS
target: dw.NUMBERED
ikm: sync
key: [CODE]
filter: "REGION = :REGION"
scope: "REGION = '#REGION'"
max_rejects: 1%
columns:
  SK: ":ORDER_SEQ_NEXTVAL"
  LOADED_AT: ":KM_RUN_TIME"
