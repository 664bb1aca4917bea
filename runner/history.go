package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
)

// History keeps a mapping's attempts for so long, and no more than so many.
const (
	historyLife     = 90 * 24 * time.Hour
	historyAttempts = 500
)

// Record is one attempt at a mapping, as the history has it.
type Record struct {
	Result
	Run       string          `json:"run"`
	Started   time.Time       `json:"started"`
	Variables []plan.Variable `json:"variables,omitempty"`
	// Committed is set where the apply phase committed; the record itself is part of that transaction.
	Committed bool `json:"committed"`
	// Complete is set once the finish and cleanup phases have run too.
	Complete bool `json:"complete"`
}

// History returns a project's attempts in a connection's work schema, oldest
// first. With a run's id it returns only that run's, with their steps.
func (r *Runner) History(ctx context.Context, c plan.Connection, project, runID string) (records []Record, err error) {
	err = r.With(ctx, c, false, func(conn driver.Conn) error {
		s := &state{c.Dialect, c.WorkSchema}
		exists, err := s.exists(ctx, conn)
		if err != nil || !exists {
			return err
		}
		condition := "PROJECT = :PROJECT"
		if runID != "" {
			condition += " and RUN_ID = :RUN"
		}
		records, err = s.records(ctx, conn, condition, map[string]driver.Value{"PROJECT": text(project), "RUN": text(runID)}, runID != "")
		return err
	})
	return records, err
}

func (s *state) records(ctx context.Context, conn driver.Conn, condition string, binds map[string]driver.Value, detailed bool) ([]Record, error) {
	columns := "MAPPING_NAME, RUN_ID, TARGET_NAME, STATUS, STARTED_UTC, MILLISECONDS, ROWS_READ, ROWS_INSERTED, ROWS_UPDATED, ROWS_DELETED, ROWS_REJECTED"
	if detailed {
		columns = "DETAIL"
	}
	sql := fmt.Sprintf("select %s from %s where %s order by ATTEMPT_ID", columns, s.table("KM_RUNS"), condition)
	found, err := conn.Fetch(ctx, driver.Statement{SQL: sql, Binds: binds}, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(found.Rows))
	for i, row := range found.Rows {
		r := &records[i]
		if detailed {
			if err := json.Unmarshal([]byte(row[0].Text), r); err != nil {
				return nil, fmt.Errorf("a row of KM_RUNS cannot be read: %w", err)
			}
			continue
		}
		r.Name, r.Run, r.Target, r.Status = row[0].Text, row[1].Text, row[2].Text, Status(row[3].Text)
		r.Started, _ = dialect.ParseTime([]byte(row[4].Text))
		var milliseconds int64
		for k, n := range []*int64{&milliseconds, &r.Read, &r.Inserted, &r.Updated, &r.Deleted, &r.Rejected} {
			*n, _ = strconv.ParseInt(row[5+k].Text, 10, 64)
		}
		r.Seconds = float64(milliseconds) / 1000
	}
	return records, nil
}

const ownAttempts = "PROJECT = :PROJECT and MAPPING_NAME = :MAPPING"

func (j *job) historyBinds() map[string]driver.Value {
	return map[string]driver.Value{
		"PROJECT": text(j.plan.Project), "MAPPING": text(j.plan.Name), "RUN": text(j.RunID),
		"TARGET": text(j.targetName().String()), "ATTEMPT": {Kind: dialect.Integer, Text: j.attempt},
	}
}

// readHistory prunes the mapping's history, and looks for its success in an earlier attempt at this run.
func (j *job) readHistory(ctx context.Context) error {
	table, binds := j.state.table("KM_RUNS"), j.historyBinds()
	sql := "select ATTEMPT_ID, ROWS_READ from " + table + " where " + ownAttempts + " order by ATTEMPT_ID desc"
	found, err := j.home.Fetch(ctx, driver.Statement{SQL: sql, Binds: binds}, historyAttempts)
	if err != nil || len(found.Rows) == 0 {
		return err
	}
	j.expected, _ = strconv.ParseInt(found.Rows[0][1].Text, 10, 64)
	if j.resuming {
		records, err := j.state.records(ctx, j.home, ownAttempts+" and RUN_ID = :RUN and TARGET_NAME = :TARGET", binds, true)
		if i := slices.IndexFunc(records, func(r Record) bool { return r.Committed }); err != nil || i >= 0 {
			if err == nil {
				j.earlier = &records[i]
			}
			return err
		}
	}
	oldest, _ := strconv.ParseInt(found.Rows[len(found.Rows)-1][0].Text, 10, 64)
	cutoff := time.Now().Add(-historyLife).UnixMicro()
	if len(found.Rows) == historyAttempts {
		cutoff = max(cutoff, oldest+1)
	}
	if oldest < cutoff {
		binds["CUTOFF"] = integer(cutoff)
		_, err = j.home.Exec(ctx, driver.Statement{SQL: "delete from " + table + " where " + ownAttempts + " and ATTEMPT_ID < :CUTOFF", Binds: binds})
	}
	return err
}

// resume does what is left of a mapping whose rows an earlier attempt committed.
func (j *job) resume(ctx context.Context) error {
	earlier := j.earlier
	if earlier.Complete {
		j.result.Resumed = true
		return nil
	}
	*j.result = earlier.Result
	j.result.Error, j.attempt, j.started, j.recorded = "", strconv.FormatInt(earlier.Started.UnixMicro(), 10), earlier.Started, true
	for _, step := range earlier.Steps {
		j.stepRows[step.Name] = step.Rows
	}
	for _, variable := range earlier.Variables {
		j.values[variable.Name] = valueOf(variable)
	}
	j.finishErr = j.phase(ctx, plan.Finish, plan.Staged)
	return nil
}

// recordSuccess writes the history inside the apply transaction, so that it cannot disagree with the target.
func (j *job) recordSuccess(ctx context.Context) error {
	record := j.newRecord()
	record.Status, record.Committed = OK, true
	if j.result.Rejected > 0 {
		record.Status = Rejects
	}
	if j.wrote() {
		record.Effect = Changed
	}
	err := j.writeRecord(ctx, record, false)
	j.recorded = err == nil
	return err
}

// record writes the whole story once the mapping has ended, however it did.
func (j *job) record(ctx context.Context) {
	j.result.Seconds = seconds(j.spent)
	if j.purpose != loading || j.state == nil || j.home == nil || j.home.Broken() || j.result.Resumed || j.result.Effect == Unknown {
		return
	}
	record := j.newRecord()
	record.Committed, record.Complete = j.committed, j.committed && j.finishErr == nil
	for i, step := range record.Steps {
		if step.step != nil && step.SQL == "" {
			record.Steps[i].SQL = strings.Join(slices.DeleteFunc([]string{step.step.SourceSQL, step.step.TargetSQL, step.step.SQL}, func(s string) bool { return s == "" }), ";\n")
		}
	}
	write := func() error { return j.writeRecord(ctx, record, j.recorded && j.committed) }
	var err error
	if j.committed && !hasStep(j.plan, func(s *plan.Step) bool { return s.Phase == plan.Finish }) {
		err = write()
	} else {
		err = inTransaction(ctx, j.home, write) // which also makes the steps that committed by themselves durable
	}
	if err != nil {
		j.warnf("the history could not be written: %s", err)
	}
}

func (j *job) newRecord() Record {
	j.refreshing.Lock()
	defer j.refreshing.Unlock()
	record := Record{Result: *j.result, Run: j.RunID, Started: j.started.UTC(), Variables: slices.Clone(j.Variables)}
	record.Steps, record.Seconds = slices.Clone(record.Steps), cmp.Or(record.Seconds, j.spent.Seconds())
	return record
}

func (j *job) writeRecord(ctx context.Context, record Record, update bool) error {
	detail, err := json.Marshal(record)
	if err != nil {
		return err
	}
	binds := j.historyBinds()
	binds["STATUS"], binds["DETAIL"], binds["MILLISECONDS"] = text(string(record.Status)), text(string(detail)), integer(int64(record.Seconds*1000))
	binds["STARTED"] = driver.Value{Kind: dialect.Timestamp, Text: string(dialect.AppendTime(nil, record.Started, dialect.Timestamp))}
	binds["READ"], binds["REJECTED"] = integer(record.Read), integer(record.Rejected)
	binds["INSERTED"], binds["UPDATED"], binds["DELETED"] = integer(record.Inserted), integer(record.Updated), integer(record.Deleted)
	sql := "insert into " + j.state.table("KM_RUNS") + ` (PROJECT, MAPPING_NAME, ATTEMPT_ID, RUN_ID, TARGET_NAME, STATUS, STARTED_UTC,
		MILLISECONDS, ROWS_READ, ROWS_INSERTED, ROWS_UPDATED, ROWS_DELETED, ROWS_REJECTED, DETAIL)
		values (:PROJECT, :MAPPING, :ATTEMPT, :RUN, :TARGET, :STATUS, :STARTED, :MILLISECONDS, :READ, :INSERTED, :UPDATED, :DELETED, :REJECTED, :DETAIL)`
	if update {
		sql = "update " + j.state.table("KM_RUNS") + " set STATUS = :STATUS, MILLISECONDS = :MILLISECONDS, ROWS_REJECTED = :REJECTED, DETAIL = :DETAIL" +
			" where " + ownAttempts + " and ATTEMPT_ID = :ATTEMPT"
	}
	_, err = j.home.Exec(ctx, driver.Statement{SQL: sql, Binds: binds})
	return err
}
