package saga

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the stories' expected lines, to be reviewed as a diff")

// TestStories plays testdata/*.story. A story is lines of input, each followed by an indented line that says
// what came of it. An input names the current round and claim unless it says round=N or claim=N.
func TestStories(t *testing.T) {
	files, err := filepath.Glob("testdata/*.story")
	if err != nil || len(files) == 0 {
		t.Fatal("no stories", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := (&story{T: t, now: At(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))}).play(string(text))
			if *rewrite {
				err = os.WriteFile(file, []byte(got), 0o600)
			} else if got != string(text) {
				err = fmt.Errorf("the story now reads:\n%s", got)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

type story struct {
	*testing.T
	transfer *Transfer
	now      Time
}

func (s *story) play(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		out.WriteString(line)
		if strings.TrimSpace(line) != "" && line[0] != '#' {
			fmt.Fprintf(&out, "    %s\n", s.do(strings.Fields(line)))
		}
	}
	return out.String()
}

var (
	verdictWords = map[string]Verdict{"passes": Pass, "refuses": Refuse, "flags": Review, "defers": Deferred}
	stepWords    = map[string]Kind{
		"fails": Failed, "parks": Park, "holds": Hold, "declines": Hold, "confirms-hold": HoldPlaced, "refuses-hold": HoldRefused,
		"books": Booked, "rescreens": Rescreen, "claims": Claim, "paid": Paid, "rejected": Declined, "pending": Accepted,
		"busy": NotTaken, "times-out": Unknown, "never-received": NeverReceived, "returned": Return,
	}
	personWords = map[string]Kind{
		"cancels": Cancel, "approves": Approve, "rejects": Reject, "blocks": Block, "releases": Thaw, "replays": Replay, "resolves": Resolve,
	}
	fundsWords = [...]string{"untouched", "held", "captured", "released", "frozen", "thawed", "refunded"}
)

func (s *story) do(words []string) string {
	options := map[string]string{}
	words = slices.DeleteFunc(words, func(word string) bool {
		name, value, isOption := strings.Cut(word, "=")
		options[name] = value
		return isOption
	})
	switch words[0] {
	case "submit":
		s.transfer = &Transfer{ID: "tr_1", Amount: 100, Submitter: "clerk", CreatedAt: s.now, OutsideLedger: options["ledger"] == "outside"}
		if options["in"] != "" {
			s.transfer.ExecuteAt = s.now.Add(s.duration(options["in"]))
		}
		s.transfer.Begin()
		return s.describe(Effects{true, true, true}, nil)
	case "wait": // and sweep
		s.now = s.now.Add(s.duration(words[1]))
		return s.apply(Input{Kind: Expired, Backlog: options["queue"] == "busy"})
	case "resume":
		return s.apply(Input{Kind: Unpark})
	case "rebuild":
		return s.apply(Input{Kind: Restored})
	case "checks": // pass
		for step := range Step(NumChecks - 1) {
			s.apply(Input{Kind: Checked, Step: step, Verdict: Pass, Round: s.transfer.Round})
		}
		return s.do([]string{"fraud", "passes"})
	}
	return s.apply(s.input(words, options))
}

func (s *story) input(words []string, options map[string]string) Input {
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(options[name]); err == nil {
			return n
		}
		return otherwise
	}
	in := Input{
		Round: number("round", s.transfer.Round), Claim: number("claim", s.transfer.Claims), Amount: int64(number("amount", 0)),
		At: s.now, Until: s.now.Add(7 * time.Second), Memory: 24 * time.Hour,
	}
	if len(words) > 2 {
		in.Reason.Code, in.Resolution = words[2], Status(words[2])
	}
	step := slices.Index(stepNames[:], words[0])
	switch verb := words[1]; {
	case step < 0:
		in.Kind, in.By = personWords[verb], words[0]
	case verdictWords[verb] != 0:
		in.Kind, in.Step, in.Verdict, in.Until = Checked, Step(step), verdictWords[verb], s.now.Add(time.Hour)
		in.Flagged = options["built-in"] == "flags"
		if options["by"] == "callback" {
			in.Kind = CalledBack
		}
	default:
		in.Kind, in.Step = stepWords[verb], Step(step)
	}
	if in.Kind == 0 {
		s.Fatal("cannot read", words)
	}
	return in
}

func (s *story) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.Fatal(err)
	}
	return d
}

func (s *story) apply(in Input) string { return s.describe(s.transfer.Apply(&in, s.now)) }

func (s *story) describe(fx Effects, refusal error) string {
	t := s.transfer
	if err := t.Validate(); err != nil {
		s.Error(err)
	}
	if refusal != nil {
		return "refused: " + refusal.Error()
	} else if !fx.Changed {
		return "nothing changes"
	}
	text := strings.Join(strings.Fields(fmt.Sprint(t.Status(), " ", t.Reason.Code, " ", t.Stall.Code)), " ") + ", funds " + fundsWords[t.Funds]
	if fx.Fact {
		text += ", logged"
	}
	switch commands := t.Commands(); {
	case fx.Dispatch && len(commands) > 0:
		text += fmt.Sprintf(", round %d to %s", t.Round, strings.Trim(fmt.Sprintf("%v", commands), "[]"))
	case t.Parked:
		text += ", parked"
	case !t.IsStalled() && t.Stage != StageReview && t.Stage != StageDone:
		text += fmt.Sprint(", deadline in ", t.Due.Sub(s.now).Round(time.Second))
	}
	return text
}
