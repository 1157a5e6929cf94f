// Package resolve is the first step from job options to a running job. It makes the components that the
// options name, sets their properties and finds the services and tools that each uses. Once they have been
// validated, Components.Plan describes the algorithms for the next step, package transform.
package resolve

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/suggest"
)

// Limits on a job's shape.
const (
	maxNesting     = 200
	maxCardinality = 4096
)

// MaxErrors is how many of a job's errors are worth spelling out.
const MaxErrors = 100

// The names of the component at a job's root, and of its source of events unless it names another.
const (
	ManagerName      = "ApplicationMgr"
	StandardSelector = "EventSelector"
)

// The services that a job has as soon as it gives them options. SampleService is then its source of events.
const (
	SampleService    = "SampleSvc"
	VariationService = "VariationSvc"
)

// optionalServices run in every job of a binary that has them.
var optionalServices = []string{"HistogramSvc"}

// resolver makes the components that a job's options call for, and collects what is wrong with them.
type resolver struct {
	*Components
	// typeOf holds the Type of every Type/Name in the job's lists, so that a bare Name may come first.
	typeOf map[string]string // by lower-case name, as is seen
	seen   map[string]bool   // names whose options are accounted for
	stack  []*Instance       // those being built
	errs   []error
}

// Job makes the components of a job, and returns them even if there are errors. The type ManagerName
// must have been declared, and be a Root.
func Job(options *joboptions.Options) (*Components, []error) {
	r := &resolver{
		Components: &Components{options: options, byName: map[string]*Instance{}},
		typeOf:     listedTypes(options),
		seen:       map[string]bool{},
	}
	r.Manager = r.named(reference{spec: ManagerName + "/" + ManagerName}, nil)
	m := r.Manager.Component.(Root).Contents()
	r.service(reference{spec: "MessageSvc"}, reflect.TypeFor[interfaces.IMessageSvc]())
	for _, ref := range r.listed(r.Manager, "ExtSvc", m.ExtSvc) {
		r.service(ref, reflect.TypeFor[interfaces.IService]())
	}
	r.service(reference{spec: "EventLoopMgr"}, reflect.TypeFor[interfaces.IEventLoopMgr]())
	r.service(reference{spec: "IncidentSvc"}, reflect.TypeFor[interfaces.IIncidentSvc]())
	for _, name := range optionalServices {
		if r.exists(name) {
			r.service(reference{spec: name}, reflect.TypeFor[interfaces.IService]())
		}
	}
	for _, name := range []string{SampleService, VariationService} {
		if r.isConfigured(name) {
			r.service(reference{spec: name}, reflect.TypeFor[interfaces.IService]())
		}
	}
	if r.isConfigured(SampleService) && m.EvtSel != StandardSelector && m.EvtSel != SampleService {
		r.errorf(r.Manager.Origin, "EvtSel is %q, but the job's events come from the samples of %s; remove one of them", m.EvtSel, SampleService)
	}
	r.Top = r.algorithmsOf(r.listed(r.Manager, "TopAlg", m.TopAlg))
	if !options.Partial() {
		r.reportUnused()
	}
	return r.Components, r.errs
}

func listedTypes(options *joboptions.Options) map[string]string {
	typeOf := map[string]string{}
	for _, c := range options.Components() {
		for _, s := range c.Settings {
			if !slices.Contains([]string{"topalg", "extsvc", "evtsel", "members", "run"}, strings.ToLower(s.Name)) {
				continue
			}
			for _, ref := range references(s.Value) {
				typeName, name, ok := strings.Cut(ref.spec, "/")
				if ok && typeOf[strings.ToLower(name)] == "" {
					typeOf[strings.ToLower(name)] = typeName
				}
			}
		}
	}
	return typeOf
}

func (r *resolver) errorf(origin joboptions.Origin, format string, args ...any) {
	r.errs = append(r.errs, at(origin, fmt.Errorf(format, args...)))
}

// suggest offers a known word, or else the advice. It spares the search for errors that are only counted.
func (r *resolver) suggest(word, advice string, known func() []string) string {
	if len(r.errs) > MaxErrors {
		return ""
	}
	return cmp.Or(suggest.Nearest(word, known()), "; "+advice)
}
