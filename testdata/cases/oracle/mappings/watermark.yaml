source: beside.EVENTS
target: dw.EVENTS
ikm: sync
watermark: {column: CHANGED_AT, overlap: 15m}
