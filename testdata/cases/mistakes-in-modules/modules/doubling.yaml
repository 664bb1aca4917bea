extends: incremental-update
steps:
  - name: Mine
    sql: |
      {{$x := "x"}}{{range 99}}{{$x = print $x $x}}{{end}}
