package acp

import (
	"context"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-code/agent-code/shared/protocol"
)

// The ids of the options. The mode is one as well, since Zed ignores the modes of an agent that has options.
const (
	modeOption  = "mode"
	modelOption = "model"
)

const (
	// modelsWait is how long opening a session waits for the provider's list. One that comes later is
	// sent as an update, until modelsTime.
	modelsWait = time.Second
	modelsTime = 30 * time.Second
)

func modesOf(status protocol.Status) *sdk.SessionModeState {
	mode := func(id protocol.Mode, name, description string) sdk.SessionMode {
		return sdk.SessionMode{Id: sdk.SessionModeId(id), Name: name, Description: &description}
	}
	return &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(status.Mode), AvailableModes: []sdk.SessionMode{
		mode(protocol.ModePlan, "Plan", "Reads, and changes nothing"),
		mode(protocol.ModeAsk, "Ask", "Asks before it edits a file or runs a command"),
		mode(protocol.ModeAcceptEdits, "Accept edits", "Edits the workspace unasked, and asks before commands"),
		mode(protocol.ModeConfined, "Confined", "Does unasked what the sandbox confines and undo can take back"),
		mode(protocol.ModeAuto, "Auto", "Edits, and runs commands in the sandbox, unasked"),
		mode(protocol.ModeBypass, "Bypass", "Does unasked all that no deny rule forbids"),
	}}
}

// configOptions is always the whole list, since it replaces the editor's.
func (s *session) configOptions(status protocol.Status) []sdk.SessionConfigOption {
	var modes, models sdk.SessionConfigSelectOptionsUngrouped
	for _, mode := range modesOf(status).AvailableModes {
		modes = append(modes, sdk.SessionConfigSelectOption{
			Value: sdk.SessionConfigValueId(mode.Id), Name: mode.Name, Description: mode.Description,
		})
	}
	options := []sdk.SessionConfigOption{selector(modeOption, "Mode", string(status.Mode), modes)}

	names := s.models
	if status.Model != "" && !slices.Contains(names, status.Model) {
		names = append([]string{status.Model}, names...)
	}
	for _, name := range names {
		models = append(models, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(name), Name: name})
	}
	if len(models) > 0 {
		options = append(options, selector(modelOption, "Model", status.Model, models))
	}
	return options
}

// selector makes an option whose id is also the protocol's name for its category.
func selector(id, name, current string, choices sdk.SessionConfigSelectOptionsUngrouped) sdk.SessionConfigOption {
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id: sdk.SessionConfigId(id), Name: name, Category: new(sdk.SessionConfigOptionCategory(id)),
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &choices},
	}}
}

func (s *session) showOptions() {
	update := sdk.SessionConfigOptionUpdate{ConfigOptions: s.configOptions(s.status)}
	s.thread.add(sdk.SessionUpdate{ConfigOptionUpdate: &update})
}

// listModels fetches the provider's models, and waits for them only briefly.
func (s *session) listModels() {
	options := s.options
	options.Provider = s.status.Provider
	listed, late := make(chan []string), make(chan struct{})
	s.helpers.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, modelsTime)
		defer cancel()
		models, _ := s.agent.Models(ctx, options) // Some providers have no list, and /model takes any name.
		select {
		case listed <- models:
		case <-late:
			s.do(request{}, func() {
				s.models = models
				s.showOptions()
			})
		}
	})
	select {
	case s.models = <-listed:
	case <-time.After(modelsWait):
		close(late)
	}
}

func (s *session) setMode(r request, params sdk.SetSessionModeRequest) {
	if _, err := s.configure(protocol.Change{Mode: protocol.Mode(params.ModeId)}); err != nil {
		r.fail(err)
		return
	}
	r.reply(sdk.SetSessionModeResponse{})
}

func (s *session) setOption(r request, params struct{ ConfigID, Value string }) {
	var change protocol.Change
	switch params.ConfigID {
	case modeOption:
		change.Mode = protocol.Mode(params.Value)
	case modelOption:
		change.Model = params.Value
	default:
		r.fail(invalid("there is no option %q, only %s and %s", params.ConfigID, modeOption, modelOption))
		return
	}
	status, err := s.configure(change)
	if err != nil {
		r.fail(err)
		return
	}
	r.reply(sdk.SetSessionConfigOptionResponse{ConfigOptions: s.configOptions(status)})
}

// configure changes the mode or the model at once. It returns the status, whose event has yet to come.
func (s *session) configure(change protocol.Change) (status protocol.Status, err error) {
	if change.Mode == "" && change.Model == "" {
		return status, invalid("the value is empty")
	}
	err = s.withDaemon(func(l *link) error {
		if err := l.Configure(s.ctx, s.status.Chat, change); err != nil {
			return err
		}
		status, err = s.statusAt(l)
		return err
	})
	if err == nil {
		s.keepChoices(status)
	}
	return status, err
}

// statusAt asks the host how the chat stands now.
func (s *session) statusAt(l *link) (protocol.Status, error) {
	return l.Open(s.ctx, protocol.Opening{Chat: s.status.Chat, Join: true, Options: s.options})
}

// keepChoices notes a new mode or model, for when the chat must be opened again.
func (s *session) keepChoices(now protocol.Status) {
	s.options.Mode = now.Mode
	s.options.KeepAfterPlan(now)
	if now.Model != s.status.Model {
		s.options.Model = now.Model
	}
}

func (s *session) setStatus(now protocol.Status) {
	before := s.status
	s.keepChoices(now)
	s.status, s.thread.workspace = now, now.Workspace
	s.describe(before)
}

// describe tells the editor what of the status has changed since before.
func (s *session) describe(before protocol.Status) {
	now := s.status
	if now.Mode != before.Mode {
		mode := sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.Mode)}
		s.thread.add(sdk.SessionUpdate{CurrentModeUpdate: &mode})
	}
	if now.Mode != before.Mode || now.Model != before.Model {
		s.showOptions()
	}
	if now.Title != before.Title && now.Title != "" {
		s.thread.add(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(now.Title)}})
	}
	if now.Window > 0 && (now.Used != before.Used || now.Window != before.Window || now.Usage != before.Usage) {
		usage := sdk.SessionUsageUpdate{Used: int64(now.Used), Size: int64(now.Window)}
		if cost := now.Usage.WholeCost(); cost != nil && now.Usage.Total() > 0 {
			usage.Cost = &sdk.Cost{Amount: cost.Dollars(), Currency: "USD"}
		}
		s.thread.add(sdk.SessionUpdate{UsageUpdate: &usage})
	}
}
