package api

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/access"
	"sluice/shared/exception"
	"sluice/shared/port"
	"sluice/shared/topology"
)

// lettersPerCall keeps a redrive, which is two calls to SQS a letter, within an API call's time.
const lettersPerCall = 200

func (s *server) deadLetterRoutes() {
	route(s, spec{id: "list-queues", route: "GET /v1/queues", roles: keepers, summary: "Count the messages of each step's queue"}, s.listQueues)
	route(s, spec{id: "list-dead-letters", route: "GET /v1/queues/{step}/dead-letters", roles: keepers,
		summary: "Look at a step's oldest dead letters"}, s.listDeadLetters)
	route(s, spec{id: "redrive-dead-letters", route: "POST /v1/queues/{step}/dead-letters/redrive", roles: keepers,
		summary: "Send dead letters to their queue again"}, s.taking(exception.DeadLetters.Redrive))
	route(s, spec{id: "discard-dead-letters", route: "POST /v1/queues/{step}/dead-letters/discard", roles: keepers,
		summary: "Delete dead letters"}, s.taking(exception.DeadLetters.Discard))
}

// QueueDepth counts a step's messages, approximately.
type QueueDepth struct {
	Step     string `json:"step"`
	Pooled   bool   `json:"pooled" doc:"Other tenants share the queue. Only the operator sees its counts; a tenant sees its own dead letters, up to 200."`
	Waiting  *int   `json:"waiting,omitempty"`
	InFlight *int   `json:"in_flight,omitempty"`
	Dead     int    `json:"dead"`
}

func (s *server) deadLetters(c *caller, step string) exception.DeadLetters {
	return exception.DeadLetters{Store: s.Store, Tenant: c.settings, Function: step, Unowned: c.key.Has(access.Operator)}
}

func (s *server) listQueues(ctx context.Context, c *caller, _ *struct{}) (*reply[List[QueueDepth]], error) {
	var depths []QueueDepth
	_, pooled := c.settings.Pool()
	for _, f := range topology.With(topology.OnQueue) {
		depth, err := s.Queues.Depth(ctx, port.Queue{Owner: c.settings.QueueOwner(), Function: f.Name})
		view := QueueDepth{Step: f.Name, Pooled: pooled, Dead: depth.Dead}
		if !pooled || c.key.Has(access.Operator) {
			view.Waiting, view.InFlight = &depth.Waiting, &depth.InFlight
		} else if depth.Dead > 0 {
			var own []exception.Letter
			own, _, err = s.deadLetters(c, f.Name).Look(ctx, lettersPerCall)
			view.Dead = len(own)
		}
		if err != nil {
			return nil, err
		}
		depths = append(depths, view)
	}
	return whole(depths), nil
}

// ByStep is the input of a route that names a function fed by a queue.
type ByStep struct {
	Step string `path:"step"`
}

// Resolve implements huma.Resolver.
func (in *ByStep) Resolve(huma.Context) []error {
	var steps []string
	for _, f := range topology.With(topology.OnQueue) {
		steps = append(steps, f.Name)
	}
	if !slices.Contains(steps, in.Step) {
		return []error{fieldProblem(http.StatusNotFound, "path.step", "must be one of "+strings.Join(steps, ", "))}
	}
	return nil
}

// DeadLetter is a message that its step could not handle.
type DeadLetter struct {
	ID        string    `json:"id"`
	Step      string    `json:"step"`
	SentAt    time.Time `json:"sent_at"`
	Transfers []string  `json:"transfers" nullable:"false"`
	Damaged   bool      `json:"damaged,omitempty" doc:"This release cannot read all of it."`
}

func showLetters(step string, letters []exception.Letter) *reply[List[DeadLetter]] {
	views := make([]DeadLetter, len(letters))
	for i, l := range letters {
		views[i] = DeadLetter{l.ID, step, l.SentAt.UTC(), append([]string{}, l.Transfers...), l.Damaged}
	}
	return whole(views)
}

func (s *server) listDeadLetters(ctx context.Context, c *caller, in *struct {
	ByStep
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"A queue has no cursor: newer letters show once older ones are gone."`
}) (*reply[List[DeadLetter]], error) {
	letters, _, err := s.deadLetters(c, in.Step).Look(ctx, in.Limit)
	return showLetters(in.Step, letters), err
}

// LetterChoice names dead letters: some by id, or all.
type LetterChoice struct {
	IDs []string `json:"ids,omitempty" maxItems:"200"`
	All bool     `json:"all,omitempty"`
}

type takingInput struct {
	ByStep
	Cursor string `query:"cursor" maxLength:"32"`
	Body   LetterChoice
}

// taking answers with the letters taken. Its cursor holds the time of the first call, and leaves out later deaths.
func (s *server) taking(take func(exception.DeadLetters, context.Context, int) ([]exception.Letter, bool, error),
) func(context.Context, *caller, *takingInput) (*reply[List[DeadLetter]], error) {
	return func(ctx context.Context, c *caller, in *takingInput) (*reply[List[DeadLetter]], error) {
		if in.Body.All == (len(in.Body.IDs) > 0) {
			return nil, fieldProblem(http.StatusUnprocessableEntity, "body", "give either ids or all")
		}
		dead := s.deadLetters(c, in.Step)
		dead.IDs, dead.Before = in.Body.IDs, s.Clock.Now()
		if in.Cursor != "" {
			began, err := strconv.ParseInt(in.Cursor, 36, 64)
			if err != nil {
				return nil, fieldProblem(http.StatusUnprocessableEntity, "query.cursor", "not a next_cursor of this route")
			}
			dead.Before = time.UnixMicro(began)
		}
		letters, more, err := take(dead, ctx, lettersPerCall)
		taken := showLetters(in.Step, letters)
		if more && len(letters) > 0 {
			taken.Body.NextCursor = new(strconv.FormatInt(dead.Before.UnixMicro(), 36))
		}
		return taken, err
	}
}
