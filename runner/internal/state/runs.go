package state

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
)

// A mapping's attempts are kept for so long, and no more than so many.
const (
	historyLife     = 90 * 24 * time.Hour
	historyAttempts = 500
)

// Attempt is a row of KM_RUNS.
type Attempt struct {
	Project, Mapping string
	ID               int64 // grows with time
	Run, Target      string
	Status           string
	Started          time.Time
	Milliseconds     int64
	plan.Totals
	Detail []byte // JSON
}

func (a *Attempt) numbers() []*int64 {
	return []*int64{&a.Milliseconds, &a.Read, &a.Inserted, &a.Updated, &a.Deleted, &a.Rejected}
}

func (a *Attempt) binds() map[string]driver.Value {
	binds := map[string]driver.Value{
		"PROJECT": driver.Text(a.Project), "MAPPING": driver.Text(a.Mapping), "ATTEMPT": driver.Integer(a.ID),
		"RUN": driver.Text(a.Run), "TARGET": driver.Text(a.Target), "STATUS": driver.Text(a.Status), "DETAIL": driver.Text(string(a.Detail)),
		"STARTED": {Kind: dialect.Timestamp, Text: string(dialect.AppendTime(nil, a.Started, dialect.Timestamp))},
	}
	for i, name := range []string{"MILLISECONDS", "READ", "INSERTED", "UPDATED", "DELETED", "REJECTED"} {
		binds[name] = driver.Integer(*a.numbers()[i])
	}
	return binds
}

const (
	ofMapping     = "PROJECT = :PROJECT and MAPPING_NAME = :MAPPING"
	numberColumns = "MILLISECONDS, ROWS_READ, ROWS_INSERTED, ROWS_UPDATED, ROWS_DELETED, ROWS_REJECTED"
)

// Attempts returns all of a project's, oldest first, without their Detail.
func (s Store) Attempts(ctx context.Context, conn driver.Conn, project string) ([]Attempt, error) {
	rows, err := s.fetch(ctx, conn, "MAPPING_NAME, RUN_ID, TARGET_NAME, STATUS, STARTED_UTC, "+numberColumns,
		"PROJECT = :PROJECT", Attempt{Project: project})
	attempts := make([]Attempt, len(rows))
	for i, row := range rows {
		a := &attempts[i]
		a.Mapping, a.Run, a.Target, a.Status = row[0].Text, row[1].Text, row[2].Text, row[3].Text
		a.Started, _ = dialect.ParseTime([]byte(row[4].Text))
		for k, n := range a.numbers() {
			*n, _ = strconv.ParseInt(row[5+k].Text, 10, 64)
		}
	}
	return attempts, err
}

// Details returns the Detail of each attempt in a project's run, oldest first; only of like's mapping and target, if it has them.
func (s Store) Details(ctx context.Context, conn driver.Conn, like Attempt) ([]string, error) {
	condition := "PROJECT = :PROJECT and RUN_ID = :RUN"
	if like.Mapping != "" {
		condition += " and MAPPING_NAME = :MAPPING and TARGET_NAME = :TARGET"
	}
	return s.details(ctx, conn, condition, like)
}

func (s Store) details(ctx context.Context, conn driver.Conn, condition string, like Attempt) ([]string, error) {
	rows, err := s.fetch(ctx, conn, "DETAIL", condition, like)
	details := make([]string, len(rows))
	for i, row := range rows {
		details[i] = row[0].Text
	}
	return details, err
}

// lastSuccess selects the id of the last attempt at a mapping and target that committed. One that failed behind
// its commit has rows to show for it.
func (s Store) lastSuccess() string {
	return "select max(ATTEMPT_ID) from " + s.table("KM_RUNS") + " where " + ofMapping +
		" and TARGET_NAME = :TARGET and (STATUS in ('ok', 'rejects') or ROWS_INSERTED + ROWS_UPDATED > 0)"
}

// LastSuccess returns the Detail of the last attempt at like's mapping and target that committed, if there is one.
func (s Store) LastSuccess(ctx context.Context, conn driver.Conn, like Attempt) ([]string, error) {
	return s.details(ctx, conn, ofMapping+" and ATTEMPT_ID = ("+s.lastSuccess()+")", like)
}

// LastWithBasis is LastSuccess among the attempts whose mark has a basis, which is a hash.
func (s Store) LastWithBasis(ctx context.Context, conn driver.Conn, like Attempt, basis string) ([]string, error) {
	hasIt := " and DETAIL like " + s.dialect.Literal(`%"basis":"`+basis+`"%`)
	return s.details(ctx, conn, ofMapping+" and ATTEMPT_ID = ("+s.lastSuccess()+hasIt+")", like)
}

func (s Store) fetch(ctx context.Context, conn driver.Conn, columns, condition string, like Attempt) ([][]driver.Value, error) {
	sql := fmt.Sprintf("select %s from %s where %s order by ATTEMPT_ID", columns, s.table("KM_RUNS"), condition)
	found, err := conn.Fetch(ctx, driver.Statement{SQL: sql, Binds: like.binds()}, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	return found.Rows, nil
}

// Past is what a new attempt needs to know of a mapping's earlier ones.
type Past struct {
	Attempts int
	LastRead int64
	oldest   int64
}

// Past looks at the attempts at like's mapping.
func (s Store) Past(ctx context.Context, conn driver.Conn, like Attempt) (Past, error) {
	sql := "select ATTEMPT_ID, ROWS_READ from " + s.table("KM_RUNS") + " where " + ofMapping + " order by ATTEMPT_ID desc"
	found, err := conn.Fetch(ctx, driver.Statement{SQL: sql, Binds: like.binds()}, historyAttempts)
	if err != nil || len(found.Rows) == 0 {
		return Past{}, err
	}
	past := Past{Attempts: len(found.Rows)}
	past.LastRead, _ = strconv.ParseInt(found.Rows[0][1].Text, 10, 64)
	past.oldest, _ = strconv.ParseInt(found.Rows[len(found.Rows)-1][0].Text, 10, 64)
	return past, nil
}

// Prune deletes the attempts that are too old or too many, to make room for one more. With keepSuccess, the last success stays.
func (s Store) Prune(ctx context.Context, conn driver.Conn, like Attempt, past Past, keepSuccess bool) error {
	like.ID = time.Now().Add(-historyLife).UnixMicro()
	if past.Attempts == historyAttempts {
		like.ID = max(like.ID, past.oldest+1)
	}
	if past.Attempts == 0 || past.oldest >= like.ID {
		return nil
	}
	sql := "delete from " + s.table("KM_RUNS") + " where " + ofMapping + " and ATTEMPT_ID < :ATTEMPT"
	if keepSuccess {
		sql += " and ATTEMPT_ID <> coalesce((" + s.lastSuccess() + "), 0)"
	}
	return s.exec(ctx, conn, sql, like)
}

// Insert stores a new attempt.
func (s Store) Insert(ctx context.Context, conn driver.Conn, a Attempt) error {
	return s.exec(ctx, conn, "insert into "+s.table("KM_RUNS")+
		" (PROJECT, MAPPING_NAME, ATTEMPT_ID, RUN_ID, TARGET_NAME, STATUS, STARTED_UTC, "+numberColumns+", DETAIL)"+
		" values (:PROJECT, :MAPPING, :ATTEMPT, :RUN, :TARGET, :STATUS, :STARTED,"+
		" :MILLISECONDS, :READ, :INSERTED, :UPDATED, :DELETED, :REJECTED, :DETAIL)", a)
}

// Update stores what can change once an attempt's rows are committed.
func (s Store) Update(ctx context.Context, conn driver.Conn, a Attempt) error {
	return s.exec(ctx, conn, "update "+s.table("KM_RUNS")+
		" set STATUS = :STATUS, MILLISECONDS = :MILLISECONDS, DETAIL = :DETAIL, ROWS_READ = :READ,"+
		" ROWS_INSERTED = :INSERTED, ROWS_UPDATED = :UPDATED, ROWS_DELETED = :DELETED, ROWS_REJECTED = :REJECTED"+
		" where "+ofMapping+" and ATTEMPT_ID = :ATTEMPT", a)
}

func (Store) exec(ctx context.Context, conn driver.Conn, sql string, a Attempt) error {
	_, err := conn.Exec(ctx, driver.Statement{SQL: sql, Binds: a.binds()})
	return err
}
