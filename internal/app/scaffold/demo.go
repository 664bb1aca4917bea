package scaffold

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"km/internal/app/workflow"
	"km/km"
	"km/render/golden"
	"km/runner"
	"km/runner/driver"
)

// Scene is one act of the demo: what was done, what the run made of it, and the target afterwards.
type Scene struct {
	Title  string         `json:"title"`
	Module string         `json:"module,omitempty"` // the text of the module that the scene brings in
	Result *runner.Result `json:"result"`
	Target *runner.Rows   `json:"target"`
	Moral  string         `json:"moral,omitempty"`
}

const customersTable = `create table customers (
  id INTEGER not null primary key, name VARCHAR(40) not null, city VARCHAR(40), credit NUMERIC(8,2))`

// Demo writes a project on two SQLite files into an empty folder, and runs it three times.
func Demo(ctx context.Context, r *runner.Runner, dir string) ([]Scene, error) {
	d := demo{ctx: ctx, runner: r, dir: dir}
	d.do(func() error { return EmptyDir(dir) })
	d.do(func() error { return initWith(dir, text("demo.yaml")) })
	d.exec("warehouse", customersTable)
	d.exec("shop", customersTable, `insert into customers values (1, 'Harbour Books', 'Lisbon', 1200),
		(2, 'Northern Mills', 'Tromsø', 800.5), (3, 'Corner Bakery', 'Lyon', 150), (4, 'Delta Tools', 'Osaka', null)`)
	for _, connection := range []string{"shop", "warehouse"} {
		d.with(func(project *km.Project) error {
			_, err := workflow.Reverse(ctx, r, project, workflow.Reversal{Connection: connection})
			return err
		})
	}
	d.mapWith("incremental-update")
	d.play(Scene{Title: "Load shop.customers into the warehouse with incremental-update"})

	d.exec("shop", "update customers set city = 'Porto' where id = 1", "delete from customers where id = 3",
		"insert into customers values (5, 'Summit Cycles', 'Quito', 300)")
	d.play(Scene{Title: "In the shop, customer 1 moves, 3 is deleted and 5 is new. Run again",
		Moral: "Customer 3 is still there: incremental-update never deletes."})

	module := text("with-deletes.yaml")
	d.do(func() error { return create(filepath.Join(dir, "modules", "with-deletes.yaml"), module) })
	d.mapWith("with-deletes")
	d.play(Scene{Title: "Add two steps in modules/with-deletes.yaml, name it in the mapping, and run", Module: module,
		Moral: "Customer 3 is gone."})

	d.with(func(project *km.Project) error {
		renderer, mappings, err := workflow.Selection{}.Offline(project)
		if err == nil {
			_, err = golden.Compare(project, renderer, mappings, true, true)
		}
		return err
	})
	return d.scenes, d.err
}

// demo does nothing more after its first error.
type demo struct {
	ctx    context.Context
	runner *runner.Runner
	dir    string
	scenes []Scene
	err    error
}

func (d *demo) do(act func() error) {
	if d.err == nil {
		d.err = act()
	}
}

// with loads the project anew, as each command would.
func (d *demo) with(act func(*km.Project) error) {
	d.do(func() error {
		project, err := km.Load(d.dir, km.Options{})
		if err != nil {
			return err
		}
		return act(project)
	})
}

func (d *demo) on(connection string, use func(driver.Conn) error) {
	d.with(func(project *km.Project) error {
		return d.runner.With(d.ctx, project.Connections.Get(connection).ForPlan(project.Dir), true, use)
	})
}

func (d *demo) exec(connection string, statements ...string) {
	for _, sql := range statements {
		d.on(connection, func(conn driver.Conn) error {
			_, err := conn.Exec(d.ctx, driver.Statement{SQL: sql})
			return err
		})
	}
}

func (d *demo) mapWith(ikm string) {
	d.do(func() error {
		mapping := fmt.Sprintf("source: shop.customers\ntarget: warehouse.customers\nikm: %s\n", ikm)
		return os.WriteFile(filepath.Join(d.dir, "mappings", "customers.yaml"), []byte(mapping), 0o666)
	})
}

func (d *demo) play(scene Scene) {
	d.with(func(project *km.Project) error {
		report, err := workflow.Do(d.ctx, d.runner, project, workflow.Request{})
		if err != nil {
			return err
		}
		scene.Result = report.Mappings[0]
		return scene.Result.Err
	})
	d.on("warehouse", func(conn driver.Conn) error {
		found, err := conn.Fetch(d.ctx, driver.Statement{SQL: "select * from customers order by id"}, 10)
		if err == nil {
			scene.Target = runner.RowsOf(found)
			d.scenes = append(d.scenes, scene)
		}
		return err
	})
}
