package runner_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"km/km"
	"km/km/dialect"
	"km/render"
	"km/runner"
	"km/runner/driver"
	"km/runner/sqlite"
)

// A project is loaded, rendered into plans and run. km.Load reads one from a folder.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "km-example"))
	defer os.RemoveAll(dir)
	shop := must(sqlite.Open(ctx, driver.Config{URL: "sqlite:shop.db", Dir: dir, Create: true}))
	defer shop.Close()
	must(shop.Exec(ctx, driver.Statement{SQL: "create table items (id INTEGER primary key, name TEXT)"}))
	must(shop.Exec(ctx, driver.Statement{SQL: "insert into items values (1, 'Anvil'), (2, 'Bolt')"}))

	project := must(km.LoadFS(fstest.MapFS{
		"km.yaml":                {Data: []byte(`connections: {shop: "sqlite:shop.db", dw: "sqlite:dw.db"}`)},
		"models/shop/items.yaml": {Data: []byte(`{columns: {id: INTEGER, name: TEXT}, primary_key: id}`)},
		"mappings/items.yaml":    {Data: []byte(`{source: shop.items, target: dw.items, ikm: sync, create: true}`)},
	}, dir, km.Options{}))

	renderer := render.New(project, render.Options{})
	mappings := must(renderer.Graph().SelectGroups(nil, nil))
	plans := must(renderer.Plans(mappings...))

	r := runner.New(runner.Drivers{dialect.SQLite: sqlite.Open})
	defer r.Close()
	for range 2 {
		result := r.Run(ctx, plans, runner.Options{}).Mappings[0]
		fmt.Println(result.Status, result.Inserted, result.Effect)
	}
	// Output:
	// ok 2 changed
	// ok 0 unchanged
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
