package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// outcome is how a command ends once it has something to report.
type outcome struct {
	report
	// readOnly gives the table every object and no results.
	readOnly bool
	// pending says that something is left to do.
	pending bool
	// err is a refusal, or what stopped the command part-way.
	err error
	// wouldRefuse is the refusal that an audit foresees.
	wouldRefuse error
	// warning and note come after the table, where they do not scroll away.
	warning, note string
	// previewed says that the user has just seen this very table.
	previewed bool
}

// finish prints the report, and returns what decides the exit status.
func (s *session) finish(o outcome) error {
	o.Warnings = s.console.warnings()
	if o.warning != "" {
		o.Warnings = append(o.Warnings, clean(o.warning))
	}
	var refused *refusal
	if errors.As(o.err, &refused) {
		o.Refusal = clean(refused.Error())
	} else if o.err != nil {
		o.Error = clean(o.err.Error())
	}
	if err := s.print(o); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if o.warning != "" {
		s.console.warn(o.warning)
	}
	if o.note != "" {
		s.console.say("%s", o.note)
	}
	if o.err == nil && o.pending {
		return errPending
	}
	return o.err
}

func (s *session) print(o outcome) (err error) {
	var rendered string
	switch {
	case s.flags.output == outputHTML:
		return s.printHTML(o)
	case s.flags.output == outputJSON:
		if rendered, err = o.json(); err != nil {
			return err
		}
	case o.previewed && s.out.terminal:
		return nil
	default:
		rendered = tableView{stream: s.out, now: s.now(), readOnly: o.readOnly}.render(o.report)
	}
	_, err = io.WriteString(s.out, rendered)
	return err
}

// confirm shows the plan and asks. Without consent it notes in the outcome why nothing changed.
func (s *session) confirm(ctx context.Context, o *outcome, question string) bool {
	if s.console.keyboard == nil {
		o.note = "Nothing was changed. To carry out this plan, run the command on a terminal or add --yes."
		return false
	}
	s.console.write(tableView{stream: s.console.stream, now: s.now()}.render(o.report))
	if s.console.ask(ctx, question) {
		return true
	}
	o.note, o.previewed, o.err = "Nothing was changed.", true, interruption(ctx, nil)
	return false
}

// interruption puts a plain word in place of whatever error a Ctrl-C has caused.
func interruption(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
