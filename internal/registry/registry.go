// Package registry is the client of a schema registry with Confluent's REST API. It
// connects only when it is asked something, and asks each thing once.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamserde/streamserde/internal/security"
	"github.com/streamserde/streamserde/serde"
)

const mostReferences = 200

// Settings say where a registry is, and how to log in.
type Settings struct {
	URL      string
	Username string // empty for no basic authentication
	Password security.Secret
	TLS      security.TLS // for an https URL
	// AllowCleartext lets the password go to any http URL.
	AllowCleartext bool
}

// A Client is a [serde.SchemaRegistry]. While the registry is away, its calls fail with
// an error that [Await] knows, unless it was told to [Client.WaitOut] outages.
type Client struct {
	settings Settings
	api      func() (*sr.Client, error)

	schemas  memo[uint32, sr.Schema]
	versions memo[sr.SchemaReference, sr.Schema]
	ids      memo[serde.Registration, uint32]
	subjects memo[string, bool]

	wait        func(error) error // nil where outages are the caller's business
	isRehearsal bool
}

// New connects to nothing, and reads no file.
func New(settings Settings) *Client {
	c := &Client{settings: settings}
	c.api = sync.OnceValues(c.newAPI)
	c.schemas.weigh = func(s sr.Schema) int { return len(s.Schema) }
	c.versions.weigh = c.schemas.weigh
	return c
}

func (c *Client) String() string { return "the schema registry at " + c.settings.URL }

// WaitOut makes calls last through an outage, until ctx ends. It is for a command that
// holds nothing that others wait for, and comes before any call. A nil client ignores it.
func (c *Client) WaitOut(ctx context.Context, log *slog.Logger) {
	if c == nil {
		return
	}
	var waiting sync.Mutex // so that one warns for all
	c.wait = func(err error) error {
		waiting.Lock()
		defer waiting.Unlock()
		Await(ctx, err, log)
		return ctx.Err()
	}
}

// Rehearse keeps the client from registering anything, for a run whose output is
// thrown away. It comes before any call. A nil client ignores it.
func (c *Client) Rehearse() {
	if c != nil {
		c.isRehearsal = true
	}
}

// Schema implements [serde.SchemaRegistry].
func (c *Client) Schema(id uint32) ([]string, error) {
	s, err := ask(c, &c.schemas, id, func(ctx context.Context, api *sr.Client) (s sr.Schema, err error) {
		if id <= math.MaxInt32 { // the registry would not take a larger one for an id at all
			s, err = api.SchemaByID(ctx, int(id))
		}
		switch {
		case id > math.MaxInt32 || hasCode(err, sr.ErrSchemaNotFound):
			err = fmt.Errorf("%w with the id %d", serde.ErrUnknownSchema, id)
		case err != nil:
			err = c.explain(fmt.Sprintf("fetching schema %d", id), err)
		case s.Schema == "":
			err = c.notARegistry()
		case s.Type != sr.TypeAvro:
			err = fmt.Errorf("%w with the id %d, which is one of %s", serde.ErrUnknownSchema, id, s.Type)
		}
		return s, err
	})
	if err != nil {
		return nil, err
	}
	return c.withReferences(nil, s, map[sr.SchemaReference]bool{})
}

func (c *Client) withReferences(texts []string, s sr.Schema, seen map[sr.SchemaReference]bool) ([]string, error) {
	for _, ref := range s.References {
		if ref.Name = ""; seen[ref] {
			continue
		}
		if seen[ref] = true; len(seen) > mostReferences {
			return nil, fmt.Errorf("a schema in %s refers to more than %d others", c, mostReferences)
		}
		referred, err := ask(c, &c.versions, ref, func(ctx context.Context, api *sr.Client) (sr.Schema, error) {
			found, err := api.SchemaByVersion(ctx, ref.Subject, ref.Version)
			return found.Schema, c.explain(fmt.Sprintf("fetching version %d of subject %q, to which a schema refers", ref.Version, ref.Subject), err)
		})
		if err != nil {
			return nil, err
		}
		if texts, err = c.withReferences(texts, referred, seen); err != nil {
			return nil, err
		}
	}
	return append(texts, s.Schema), nil
}

// errUnregistered is wrapped by the error for a schema that its subject lacks.
var errUnregistered = errors.New("does not have the table's schema")

// ID implements [serde.SchemaRegistry]. It looks before it registers, which takes no
// permission to write and works on a registry that is read-only.
func (c *Client) ID(r serde.Registration) (uint32, error) {
	return ask(c, &c.ids, r, func(ctx context.Context, api *sr.Client) (uint32, error) {
		id, err := c.lookUp(ctx, api, r)
		if r.MayAdd && errors.Is(err, errUnregistered) {
			if c.isRehearsal {
				return 0, nil
			}
			id, err = api.RegisterSchema(ctx, r.Subject, sr.Schema{Schema: r.Schema}, -1, -1)
			err = c.explain(fmt.Sprintf("registering the table's schema under subject %q", r.Subject), err)
		}
		if err == nil && (id <= 0 || id > math.MaxInt32) {
			err = c.notARegistry()
		}
		return uint32(id), err
	})
}

func (c *Client) lookUp(ctx context.Context, api *sr.Client, r serde.Registration) (int, error) {
	found, err := api.LookupSchema(ctx, r.Subject, sr.Schema{Schema: r.Schema})
	if hasCode(err, sr.ErrSubjectNotFound, sr.ErrSchemaNotFound) {
		return 0, fmt.Errorf("subject %q in %s %w; register the one that describe shows, or set avro.registry.register to true", r.Subject, c, errUnregistered)
	}
	return found.ID, c.explain(fmt.Sprintf("looking up the table's schema under subject %q", r.Subject), err)
}

// HasSubject implements [serde.SchemaRegistry].
func (c *Client) HasSubject(subject string) (bool, error) {
	return ask(c, &c.subjects, subject, func(ctx context.Context, api *sr.Client) (bool, error) {
		_, err := api.SubjectVersions(ctx, subject)
		if hasCode(err, sr.ErrSubjectNotFound) {
			return false, nil
		}
		return err == nil, c.explain(fmt.Sprintf("listing the versions of subject %q", subject), err)
	})
}

// Ping tries the address, TLS and the credentials, and counts the subjects.
func (c *Client) Ping(ctx context.Context) (int, error) {
	return call(ctx, c, func(ctx context.Context, api *sr.Client) (int, error) {
		subjects, err := api.Subjects(ctx)
		return len(subjects), c.explain("listing the subjects", err)
	})
}

// Try says how [Client.ID] would fare, and changes nothing.
func (c *Client) Try(ctx context.Context, r serde.Registration) (string, error) {
	return call(ctx, c, func(ctx context.Context, api *sr.Client) (string, error) {
		id, err := c.lookUp(ctx, api, r)
		if !r.MayAdd || !errors.Is(err, errUnregistered) {
			return fmt.Sprintf("subject %s has the table's schema, with the id %d", r.Subject, id), err
		}
		const latest = -1
		verdict, err := api.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), r.Subject, latest, sr.Schema{Schema: r.Schema})
		switch {
		case hasCode(err, sr.ErrSubjectNotFound, sr.ErrVersionNotFound):
			return fmt.Sprintf("subject %s does not exist; run would register the table's schema there", r.Subject), nil
		case err == nil && !verdict.Is:
			return "", fmt.Errorf("the table's schema is incompatible with subject %q in %s: %s; %s", r.Subject, c, excerpt(verdict.Messages...), incompatibleFix)
		default:
			return fmt.Sprintf("run would register the table's schema as a new version of subject %s", r.Subject),
				c.explain(fmt.Sprintf("holding the table's schema against subject %q", r.Subject), err)
		}
	})
}
