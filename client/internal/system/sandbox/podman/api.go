package podman

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/containers/podman/v5/pkg/bindings"
)

// api is Podman's service. It uses only the bindings' root package: the others need build tags,
// and would double the size of the program.
type api struct{ connection *bindings.Connection }

func dial(ctx context.Context, o bindings.Options) (*api, error) {
	ctx, err := bindings.NewConnectionWithOptions(ctx, o)
	if err != nil {
		return nil, err
	}
	connection, err := bindings.GetClient(ctx)
	return &api{connection}, err
}

// connect finds the service, or starts it.
func connect(ctx context.Context, o Options) (*api, error) {
	if uri := o.Env.Get("CONTAINER_HOST"); uri != "" {
		a, err := dial(ctx, bindings.Options{URI: uri, Identity: o.Env.Get("CONTAINER_SSHKEY")})
		if err != nil {
			return nil, fmt.Errorf("%w; start the service that CONTAINER_HOST names, or unset it", err)
		}
		return a, nil
	}
	return connectLocally(ctx, o)
}

func (a *api) close() { a.connection.Client.CloseIdleConnections() }

// request puts name, unless it is empty, for the %s in endpoint. A failure's status is an error.
func (a *api) request(ctx context.Context, method, endpoint, name string, query url.Values, body any, header http.Header) (*bindings.APIResponse, error) {
	var data []byte
	var names []string
	if body != nil {
		data, _ = json.Marshal(body) // Bodies are plain maps.
	}
	if name != "" {
		names = []string{name}
	}
	response, err := a.connection.DoRequest(ctx, bytes.NewReader(data), method, endpoint, query, header, names...)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		failure := &apiError{Message: response.Status, status: response.StatusCode}
		_ = json.NewDecoder(response.Body).Decode(failure) // The status says enough, if need be.
		return nil, failure
	}
	return response, nil
}

func (a *api) call(ctx context.Context, method, endpoint, name string, query url.Values, body, result any) error {
	response, err := a.request(ctx, method, endpoint, name, query, body, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return response.Process(result)
}

// filter is the query that narrows a list.
func filter(name, value string) url.Values {
	text, _ := json.Marshal(map[string][]string{name: {value}}) // It holds only strings.
	return url.Values{"filters": {string(text)}}
}

type apiError struct {
	Message string `json:"message"`
	status  int
}

func (e *apiError) Error() string { return e.Message }

func ignoreAbsent(err error) error {
	if failure, ok := errors.AsType[*apiError](err); ok && failure.status == http.StatusNotFound {
		return nil
	}
	return err
}
