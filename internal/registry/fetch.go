package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamserde/streamserde/serde"
)

const maxReferences = 200

// A storedSchema is a schema as the registry returns it. Unlike the library's type, it accepts any schemaType.
type storedSchema struct {
	Subject    string               `json:"subject"` // which not every registry gives
	ID         uint32               `json:"id"`
	Type       string               `json:"schemaType"`
	Text       string               `json:"schema"`
	References []sr.SchemaReference `json:"references"`
}

// A location is the request for one schema.
type location struct {
	path    string
	subject string // the query parameter that goes with an id
	version bool
}

func locate(id serde.SchemaID) location {
	if id.GUID != "" {
		return location{path: "/schemas/guids/" + url.PathEscape(id.GUID)}
	}
	return location{path: fmt.Sprint("/schemas/ids/", id.Number), subject: id.Subject}
}

func (at location) get(ctx context.Context, api *sr.Client) (s storedSchema, err error) {
	withParams := sr.WithParams(ctx, sr.Subject(at.subject))
	if at.version { // old messages still need a version that is soft-deleted
		withParams = sr.WithParams(ctx, sr.ShowDeleted)
	}
	err = api.Do(withParams, http.MethodGet, at.path, nil, &s)
	if wider := contextOf(at.subject); isClientError(err) && wider != at.subject {
		// An id is unique in its context, where another subject may hold it.
		return location{path: at.path, subject: wider}.get(ctx, api)
	}
	return s, err
}

// contextOf returns the ":.name:" that begins a subject, or "" for the default context.
func contextOf(subject string) string {
	if name, _, found := strings.Cut(strings.TrimPrefix(subject, ":."), ":"); found && strings.HasPrefix(subject, ":.") {
		return ":." + name + ":"
	}
	return ""
}

// Schema implements [serde.SchemaRegistry].
func (c *Client) Schema(ctx context.Context, id serde.SchemaID) ([]string, error) {
	what := "with the id " + id.String()
	if id.Number > math.MaxInt32 { // the registry would not take it for an id at all
		return nil, fmt.Errorf("%w %s", serde.ErrUnknownSchema, what)
	}
	s, err := c.fetch(ctx, locate(id), id.Subject, what)
	if err != nil {
		return nil, err
	}
	c.knownSchemas.Store(id.Subject, locate(id))

	var texts []string
	var add func(s storedSchema, subject string) error
	seen := map[location]bool{}
	add = func(s storedSchema, subject string) error {
		for _, ref := range s.References {
			if contextOf(ref.Subject) == "" {
				ref.Subject = contextOf(subject) + ref.Subject
			}
			at := location{path: fmt.Sprintf("/subjects/%s/versions/%d", url.PathEscape(ref.Subject), ref.Version), version: true}
			if seen[at] {
				continue
			}
			seen[at] = true
			if len(seen) > maxReferences {
				return fmt.Errorf("%w %s that can be used, as it refers to more than %d others", serde.ErrUnknownSchema, what, maxReferences)
			}
			referred, err := c.fetch(ctx, at, id.Subject, fmt.Sprintf("as version %d of subject %q, to which schema %s refers", ref.Version, ref.Subject, id))
			if err != nil {
				return err
			}
			if err := add(referred, ref.Subject); err != nil {
				return err
			}
		}
		texts = append(texts, s.Text)
		return nil
	}
	if err := add(s, cmp.Or(s.Subject, id.Subject)); err != nil {
		return nil, err
	}
	return texts, nil
}

// fetch gets a schema for a message of the subject's topic. The error wraps
// [serde.ErrUnknownSchema] if only that message is at fault.
func (c *Client) fetch(ctx context.Context, at location, subject, what string) (storedSchema, error) {
	return cachedCall(ctx, c, &c.schemas, fetchKey{at, subject}, func(ctx context.Context, api *sr.Client) (storedSchema, error) {
		s, err := at.get(ctx, api)
		var why string
		switch {
		case isNotFound(err):
		case isClientError(err):
			if err := c.checkSubjectAccess(ctx, api, subject); err != nil {
				return storedSchema{}, c.explain(fmt.Sprintf("reading the schemas of subject %q", subject), err)
			}
			why = fmt.Sprintf(" that it will give (HTTP %d)", statusOf(err))
		case errors.As(err, new(*http.MaxBytesError)):
			why = " that is small enough to use"
		case err != nil:
			return storedSchema{}, c.explain("fetching the schema "+what, err)
		case s.Text == "":
			return storedSchema{}, c.notARegistry()
		case s.Type != "" && s.Type != "AVRO":
			why = ", which is one of " + excerpt(s.Type)
		default:
			return s, nil
		}
		return storedSchema{}, fmt.Errorf("%w %s%s", serde.ErrUnknownSchema, what, why)
	})
}

type fetchKey struct {
	at      location
	subject string
}

// checkSubjectAccess tells a refusal of one schema from a refusal of the user, or a wrong
// address. They can look alike: Redpanda answers 403 to an id that does not exist. So it
// requests, uncached, a schema that the topic is known to have, or else its subject's latest.
func (c *Client) checkSubjectAccess(ctx context.Context, api *sr.Client, subject string) error {
	var err error
	if known, isKnown := c.knownSchemas.Load(subject); isKnown {
		_, err = known.(location).get(ctx, api)
	} else {
		var latest storedSchema
		if latest, err = (location{path: "/subjects/" + url.PathEscape(subject) + "/versions/latest"}).get(ctx, api); err == nil {
			_, err = locate(serde.SchemaID{Subject: subject, Number: latest.ID}).get(ctx, api)
		}
	}
	if isNotFound(err) { // a registry says that only to an authorized user
		return nil
	}
	return err
}
