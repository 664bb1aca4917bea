source: erp.CHANGES
target: dw.LATEST
key: [ID]
dedupe: CHANGED_AT desc
watermark: CHANGED_AT
columns:
  DESK: {skip: true}
  TICKET: {expr: "DESK || :TICKET_NEXTVAL", type: VARCHAR2(30)}
