package page

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
	"github.com/agent-code/agent-code/shared/protocol"
)

// latestLines is how much of a job's output stands at the top of its page, where it is in view as it comes.
const latestLines = 15

func jobs(ctx context.Context, env *Env, at Address) (Page, error) {
	p := Page{Title: "Jobs", Lead: "The commands that this chat has left running. They end when you leave."}
	host, err := env.Host(ctx)
	if err != nil {
		return p, err
	}
	id, _ := strconv.Atoi(at.Item) // What is no number is 0, and so the list.
	found, err := host.Jobs(ctx, env.Status.Chat, id)
	if err != nil {
		return p, err
	}
	if id != 0 {
		return jobPage(found[0]), nil
	}
	var rows []Row
	for _, job := range slices.Backward(found) {
		row := Row{
			Title: jobTitle(job), Meta: when(job.Started), Tags: []Tag{{"ended", Quiet}}, Detail: job.State,
			Open: link(Address{Page: Jobs, Item: strconv.Itoa(job.ID)}), Actions: jobActions(job),
		}
		if job.Running {
			row.Tags, row.Detail = []Tag{{job.State, Good}}, ""
		}
		rows = append(rows, row)
	}
	p.Sections = []Section{list("", "This chat has no background job.", rows)}
	return p, nil
}

func jobTitle(job protocol.Job) string { return fmt.Sprintf("Job %d: %s", job.ID, job.Command) }

func jobActions(job protocol.Job) []*Action {
	if !job.Running {
		return nil
	}
	return []*Action{StopJob(job.ID)}
}

func jobPage(job protocol.Job) Page {
	lead := "Started " + when(job.Started) + "; " + job.State + "."
	p := Page{Title: jobTitle(job), Lead: lead, Actions: jobActions(job), Live: true}
	if job.Output == "" {
		p.Sections = []Section{{Empty: "It has printed nothing."}}
		return p
	}
	lines := strings.Split(job.Output, "\n")
	cut := max(0, len(lines)-latestLines)
	p.Sections = []Section{{Title: "Latest output", Code: markup.Highlight("", strings.Join(lines[cut:], "\n"))}}
	if cut > 0 {
		earlier := markup.Highlight("", strings.Join(lines[:cut], "\n"))
		p.Sections = append(p.Sections, Section{Title: "Before that", Code: earlier})
	}
	return p
}

// StopJob stops a background job of the chat in view.
func StopJob(id int) *Action {
	return act("x", "Stop", func(ctx context.Context, env *Env) (Done, error) {
		host, err := env.Host(ctx)
		if err == nil {
			err = host.StopJob(ctx, env.Status.Chat, id)
		}
		if err != nil {
			return Done{}, err
		}
		return Done{Say: fmt.Sprintf("Job %d has ended.", id)}, nil
	}).toned(Bad)
}

// stopJobs stops all of a chat's.
func stopJobs(ctx context.Context, env *Env, chat string) error {
	host, err := env.Host(ctx)
	if err != nil {
		return err
	}
	found, err := host.Jobs(ctx, chat, 0)
	for _, job := range found {
		if err := host.StopJob(ctx, chat, job.ID); err != nil {
			return err
		}
	}
	return err
}
