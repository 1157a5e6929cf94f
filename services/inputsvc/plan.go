package inputsvc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/suggest"
)

// A block should stay in the cache between its decoding and its use.
const (
	blockBytes   = 1 << 20
	longestBlock = 1 << 14
)

// A plan says how the products are made from one file. Blocks keep it after the file is closed.
type plan struct {
	file string
	// The columns to decode, each once: their places in the file, and what they are.
	indices []int
	columns []columnar.Column
	// products leaves out the optional ones that the file lacks.
	products []boundProduct
	// productOf gives the place among those of each key that has one.
	productOf []int
	// needs has the columns behind each product, and then those behind the IDs if there are any.
	needs [][]int
	// The columns of the run, luminosity block and event numbers, or -1.
	run, lumi, event int
	// unnumbered says why such a column is there but not used.
	unnumbered string
	// blockLen is the number of events that a block should have.
	blockLen int64
	// eventBytes estimates the decoded size of one.
	eventBytes int64
}

type boundProduct struct {
	*product
	origins []origin // by field
	// warn logs a text, unless one about that column has been logged already.
	warn func(column, text string)
}

// newPlan checks that a table has what the products need. Its errors name the file.
func (s *selector) newPlan(file string, t columnar.Table, products []*product) (*plan, error) {
	p := &plan{file: file}
	warn := s.warner(file)
	var errs []error
	for _, product := range products {
		if err := p.bind(t, product, warn); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", file, err))
		}
	}
	p.run, p.lumi, p.event = p.bindNumber(t, s.RunColumns), p.bindNumber(t, s.LumiColumns), p.bindNumber(t, s.EventColumns)
	p.listNeeds()

	bytes := 0.0
	for _, c := range p.columns {
		bytes += float64(max(c.Bytes, 0))
	}
	p.eventBytes = int64(min(1+bytes/float64(max(t.Entries(), 1)), 1<<30))
	p.blockLen = max(1, min(longestBlock, blockBytes/p.eventBytes))
	return p, errors.Join(append(errs, s.sample.checkNumbers(p))...)
}

// warner gives the warn of a file's bound products.
func (s *selector) warner(file string) func(column, text string) {
	return func(column, text string) {
		if _, again := s.warned.LoadOrStore(column, true); !again {
			s.Log(nil).Warn().Msgf("%s: %s", file, text)
		}
	}
}

func (p *plan) listNeeds() {
	for i, product := range p.products {
		if missing := product.Key + 1 - len(p.productOf); missing > 0 {
			p.productOf = append(p.productOf, make([]int, missing)...)
		}
		p.productOf[product.Key] = i
		columns := make([]int, len(product.origins))
		for k, o := range product.origins {
			columns[k] = o.index
		}
		p.needs = append(p.needs, columns)
	}
	numbers := slices.DeleteFunc([]int{p.run, p.lumi, p.event}, func(column int) bool { return column < 0 })
	if len(numbers) > 0 {
		p.needs = append(p.needs, numbers)
	}
}

// use adds a column of the file to those decoded.
func (p *plan) use(t columnar.Table, index int) int {
	if i := slices.Index(p.indices, index); i >= 0 {
		return i
	}
	p.indices, p.columns = append(p.indices, index), append(p.columns, t.Columns()[index])
	return len(p.indices) - 1
}

func (p *plan) bind(t columnar.Table, product *product, warn func(column, text string)) error {
	var found []origin
	var missing []string
	for _, f := range product.fields {
		c, ok := product.find(t, f)
		if product.partial && !ok {
			continue
		}
		if product.copied && !ok {
			return product.copyError("this file has no such column")
		}
		if !ok {
			missing = append(missing, product.columnNames(f)[0])
			continue
		}
		want := f.Type
		if product.copied && !c.ReadableAs(want) && columnar.Counters(t)[c.Name] {
			c.Column = c.AsCounter()
		}
		if product.copied && !c.ReadableAs(want) {
			return product.copyError("here it is " + c.Stored)
		}
		if c.Problem != "" {
			return fmt.Errorf("%s cannot read column %s (%s) as %v: %s", product.Reader, c.Name, c.Stored, want, c.Problem)
		}
		if !c.ReadableAs(want) {
			return fmt.Errorf("column %s is %v (%s), but %s reads it as %v; %s", c.Name, c.Type.WithoutOptionals(), c.Stored, product.Reader, want, typeAdvice(c.Type))
		}
		if c.Doubt != "" {
			warn(c.Name, c.Doubt)
		}
		found = append(found, c)
	}
	if len(found) == 0 && product.Optional && !product.partial {
		return nil
	}
	if len(missing) > 0 {
		advice := hint(t, missing[0])
		if len(found) == 0 {
			advice = cmp.Or(product.productHint(), product.keyHint(t), advice)
		}
		return fmt.Errorf("%s reads %q, which no algorithm produces, and the file has no column %s%s",
			product.Reader, product.Name, strings.Join(missing, ", "), advice)
	}
	for i, c := range found {
		found[i].index = p.use(t, c.index)
	}
	p.products = append(p.products, boundProduct{product, found, warn})
	return nil
}

func typeAdvice(stored columnar.Type) string {
	switch inner := stored.Innermost(); {
	case inner.IsDecimal():
		return "a decimal can only be copied to a Parquet file"
	case inner.Kind == columnar.Record:
		return "read it as a struct with some of those fields"
	}
	return "only lossless widening is automatic"
}

// copyError says why a stream cannot copy a column from a file.
func (p *product) copyError(why string) error {
	return fmt.Errorf("%s copies the column %s, which is %v in other input files, but %s; leave it out with %[1]s.Drop", p.Reader, p.Name, p.fields[0].Type.WithoutOptionals(), why)
}

// keyHint offers the keys under which the table has all the fields of a struct, if there are any.
func (p *product) keyHint(t columnar.Table) string {
	const mostTried, mostListed = 100, 10
	if len(p.fields[0].Fields) == 0 || strings.Contains(p.Name, "*") {
		return ""
	}
	var keys []string
	suffix, tried := strings.TrimPrefix(p.columnNames(p.fields[0])[0], p.Name), 0
	for _, c := range t.Columns() {
		if key, ok := strings.CutSuffix(c.Name, suffix); ok && hasLists(c.Type) == hasLists(p.fields[0].Type) && tried < mostTried {
			tried++
			var other product
			other.Name = key
			if !slices.ContainsFunc(p.fields, func(f field) bool {
				_, found := other.find(t, f)
				return !found
			}) {
				keys = append(keys, key)
			}
		}
	}
	if len(keys) == 0 {
		return ""
	}
	if len(keys) > mostListed {
		keys = append(keys[:mostListed], "...")
	}
	return "; it has those fields under the key(s) " + strings.Join(keys, ", ")
}

func hasLists(t columnar.Type) bool {
	return t.Required().Kind == columnar.List || t.Required().Kind == columnar.Array
}

func hint(t columnar.Table, missing string) string {
	const fewEnough = 25
	var names, longer []string
	for _, c := range t.Columns() {
		for _, leaf := range c.Type.Leaves() {
			name := c.Name + leaf.Suffix
			names = append(names, name)
			if strings.HasPrefix(name, missing) {
				longer = append(longer, name)
			}
		}
	}
	if t.Find("EventInfoAuxDyn.eventNumber") >= 0 && !strings.Contains(missing, "AuxDyn") {
		return "; it is an ATLAS xAOD file such as PHYSLITE, with columns like AnalysisMuonsAuxDyn.pt, in MeV"
	}
	if len(longer) > 1 && len(longer) <= fewEnough { // such as Jet_btagCSVV2 and its kin for Jet_btag
		return "; it has " + strings.Join(longer, ", ")
	}
	if similar := suggest.Nearest(missing, names); similar != "" {
		return similar
	}
	if len(names) <= fewEnough {
		return "; it has " + strings.Join(names, ", ")
	}
	return "; athrun inspect lists those it has"
}

// bindNumber uses the first of the named columns that the table has.
func (p *plan) bindNumber(t columnar.Table, names []string) int {
	for _, name := range names {
		index := t.Find(name)
		if index < 0 {
			continue
		}
		c := t.Columns()[index]
		if c.Type.Required().Kind.IsInteger() && c.Type.Required().Meaning() == "" || c.Range != nil {
			return p.use(t, index)
		}
		p.unnumbered = fmt.Sprintf("%s: events are not numbered by column %s, which is not an integer (%s)", p.file, c.Name, cmp.Or(c.Problem, c.Stored))
	}
	return -1
}
