kind: steps
description: Makes the flow table, and drops it at the end.

steps:
  - name: Drop old flow table
    ignore: not-found
    sql: '{{include "drop table" flow}}'

  # km's own columns come first, where a scan finds them without reading the others.
  - name: Create flow table
    sql: |
      {{include "create work table"}} {{flow}} (
        IND_UPDATE {{getDataType "DEST_VARCHAR" 1}},
        {{include "misfit column definitions"}},
        {{include "flow notes"}}
        {{getColList "[COL_NAME] [DEST_WRI_DT]" ",\n" "STAGED"}}
      ) {{include "work table options"}}

  - name: Drop flow table
    phase: cleanup
    ignore: not-found
    sql: '{{include "drop table" flow}}'
