package schedule

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/plan"
)

// checkRun holds a run to the rules, without the package's own bookkeeping.
func checkRun(t *testing.T, p *Problem, m *costmodel.Machine, run *Run) {
	t.Helper()
	type block struct{ task, space int32 }
	at := map[block]int64{}
	held := make([]int64, len(m.Spaces))
	byLane := make([][]plan.Slot, len(m.Lanes))
	for task, s := range run.Slots {
		lane := m.Lanes[s.Lane]
		at[block{int32(task), int32(lane.Space)}] = s.End
		held[lane.Space] += p.Graph.Wrote[task]
		byLane[s.Lane] = append(byLane[s.Lane], s)
		if op := p.Tasks[task].Op; lane.GPU && (op == plan.Load || op == plan.Store) {
			t.Fatalf("%v task %d ran on a GPU", op, task)
		}
		if s.End <= s.Start || s.End > run.Makespan || p.Rank != nil && int(p.Rank[task]) != lane.Rank {
			t.Fatalf("task %d has slot %+v", task, s)
		}
	}
	carried := make([]float64, len(m.Links))
	free := make([]int64, len(m.Links))
	for _, tr := range run.Transfers {
		if tr.Start < free[tr.Link] {
			t.Fatalf("%+v overlaps the transfer before it", tr)
		}
		free[tr.Link] = tr.Sent
		if there, ok := at[block{tr.Task, tr.From}]; !ok || tr.Start < there {
			t.Fatalf("%+v leaves before its data is there", tr)
		}
		if _, ok := at[block{tr.Task, tr.To}]; ok {
			t.Fatalf("%+v is a second copy", tr)
		}
		at[block{tr.Task, tr.To}] = tr.End
		held[tr.To] += tr.Bytes
		for _, l := range m.Route(nil, int(tr.From), int(tr.To)) {
			carried[l] += float64(tr.Bytes) / m.Links[l].Bandwidth
		}
	}
	for task, s := range run.Slots {
		for _, from := range p.Graph.Preds(task) {
			if there, ok := at[block{from, int32(m.Lanes[s.Lane].Space)}]; !ok || there > s.Start {
				t.Fatalf("task %d starts without the output of %d", task, from)
			}
		}
	}
	for lane, slots := range byLane {
		slices.SortFunc(slots, func(a, b plan.Slot) int { return cmp.Compare(a.Start, b.Start) })
		for i := 1; i < len(slots); i++ {
			if slots[i].Start < slots[i-1].End {
				t.Fatalf("lane %d runs two tasks at %d", lane, slots[i].Start)
			}
		}
	}
	for i, space := range m.Spaces {
		if held[i] != run.Bytes[i] || space.GPU && held[i] > 0 && held[i]+p.GPUTables > space.Bytes {
			t.Fatalf("space %d holds %d bytes, reports %d and has %d", i, held[i], run.Bytes[i], space.Bytes)
		}
	}
	for l, busy := range carried {
		if busy > float64(run.Makespan) {
			t.Fatalf("link %s is busy for %g ns of %d", m.Links[l].Name, busy, run.Makespan)
		}
	}
}

// checkPolicies plans p, and checks the plan and a run under each policy.
func checkPolicies(t *testing.T, p *Problem, m *costmodel.Machine) {
	t.Helper()
	st := must(Plan(p, m))
	if !reflect.DeepEqual(st, must(Plan(p, m))) {
		t.Fatal("two plans of one problem differ")
	}
	done := make([]bool, len(p.Tasks))
	for i, task := range st.Order {
		if done[task] || st.Tasks[i] != p.Tasks[task] ||
			slices.ContainsFunc(p.Graph.Preds(int(task)), func(from int32) bool { return !done[from] }) {
			t.Fatalf("task %d is out of order", task)
		}
		if done[task] = true; st.Slots[i].Lane == plan.Floating && st.Tasks[i].Op != plan.Near {
			t.Fatalf("%v task %d floats", st.Tasks[i].Op, task)
		}
	}
	for policy := range NumPolicies {
		run := must(Simulate(p, m, Options{Policy: policy, Pass: &st.Pass, Strict: true}))
		checkRun(t, p, m, run)
		if run.Makespan < st.Bound.Makespan() {
			t.Fatalf("%v takes %d, below the bound %+v", policy, run.Makespan, st.Bound)
		}
		if policy == Planned && run.Makespan != st.Makespan() {
			t.Fatalf("the replay takes %d and the plan says %d", run.Makespan, st.Makespan())
		}
		checkRun(t, p, m, must(Simulate(p, m, Options{Policy: policy, Pass: &st.Pass, Noise: 0.3, Seed: 7})))
	}
}

func testMachines() map[string]*costmodel.Machine {
	return map[string]*costmodel.Machine{
		"one core":    must(cpuPlatform(1).Machine(0, 0)),
		"five cores":  must(cpuPlatform(5).Machine(0, 0)),
		"two ranks":   must(cpuPlatform(4).Machine(2, 0)),
		"fast GPU":    must(withGPUs(cpuPlatform(4), 1, 1<<30, 40).Machine(0, 0)),
		"slow GPUs":   must(withGPUs(cpuPlatform(6), 2, 1<<30, 0.2).Machine(0, 0)),
		"small GPUs":  must(withGPUs(cpuPlatform(4), 2, 600<<10, 40).Machine(0, 0)),
		"shared GPU":  must(withGPUs(cpuPlatform(4), 1, 1<<30, 40).Machine(2, 0)),
		"GPU cluster": must(networked(withGPUs(cpuPlatform(4), 2, 2<<20, 5), 4).Machine(0, 0)),
	}
}

func TestSchedulesAreValid(t *testing.T) {
	for name, m := range testMachines() {
		t.Run(name, func(t *testing.T) {
			checkPolicies(t, multipole(6), m)
			for seed := range uint64(20) { // any graph, from none to 57 tasks
				b := newBuilder(seed)
				for task := range int32(3 * seed) {
					var preds []int32
					for range min(task, b.random.Int32N(4)) {
						preds = append(preds, b.random.Int32N(task))
					}
					unit := []plan.Unit{plan.UnitDiagonal32, plan.UnitPair32}[b.random.IntN(2)]
					b.add(plan.Op(b.random.IntN(int(plan.NumOps))), 0, unit, b.random.ExpFloat64()*1e5, b.random.Int64N(1<<18), preds...)
					b.Rank = append(b.Rank, b.random.Int32N(int32(m.Ranks)))
				}
				b.GPUTables = 100 << 10
				checkPolicies(t, &b.Problem, m)
			}
		})
	}
}

func TestPlansComeCloseToTheBound(t *testing.T) {
	for _, c := range []struct {
		name     string
		platform *costmodel.Platform
		width    int
		excess   float64
	}{
		{"2 cores", cpuPlatform(2), 10, 0.01},
		{"64 cores", cpuPlatform(64), 200, 0.03},
		{"a slow GPU", withGPUs(cpuPlatform(16), 1, 1<<30, 0.2), 100, 0.03},
		{"two fast GPUs", withGPUs(cpuPlatform(16), 2, 1<<30, 10), 100, 0.12},
	} {
		st := must(Plan(multipole(c.width), must(c.platform.Machine(0, 0))))
		if excess := float64(st.Makespan())/float64(st.Bound.Makespan()) - 1; excess > c.excess {
			t.Errorf("%s: %.1f%% over the bound", c.name, 100*excess)
		}
	}
}

func TestPlansWithLittleSlackSurviveNoise(t *testing.T) {
	m := must(cpuPlatform(64).Machine(0, 0))
	for _, width := range []int{50, 80} {
		p := multipole(width)
		opt := Options{Pass: new(must(HEFT(p, m))), Noise: 0.1}
		static := must(Repeat(t.Context(), p, m, opt, 5))
		opt.Policy = Dynamic
		if dynamic := must(Repeat(t.Context(), p, m, opt, 5)); static.Mean > 1.05*dynamic.Mean || static.Min >= static.Max {
			t.Errorf("width %d: static takes %.0f to %.0f ns, and dynamic %.0f", width, static.Min, static.Max, dynamic.Mean)
		}
	}
}

func TestFillerMakesUpForASlowCore(t *testing.T) {
	p, m := multipole(60), must(cpuPlatform(2).Machine(0, 0))
	st := must(Plan(p, m))
	for _, slowdown := range [][]float64{{2, 1}, {1, 2}} {
		run := must(Simulate(p, m, Options{Pass: &st.Pass, Slowdown: slowdown, Strict: true}))
		if ideal := float64(st.Bound.Work) * 2 / 1.5; float64(run.Makespan) > 1.03*ideal {
			t.Errorf("slowdown %v: %d ns, and %.0f is ideal", slowdown, run.Makespan, ideal)
		}
	}
}

func TestIdleWorkersRescueAnUpsetPlan(t *testing.T) {
	b := newBuilder(1)
	b.stage(plan.Translate, 0, 100, plan.UnitDiagonal32, 100e3, 0) // no filler
	m := must(cpuPlatform(2).Machine(0, 0))
	opt := Options{Pass: new(must(HEFT(&b.Problem, m))), Slowdown: []float64{3}}
	rescued := must(Simulate(&b.Problem, m, opt)).Makespan
	opt.Strict = true
	if strict := must(Simulate(&b.Problem, m, opt)).Makespan; float64(rescued) > 0.53*float64(strict) {
		t.Errorf("%d ns with rescue and %d without; half is ideal", rescued, strict)
	}
}

func TestTinyProblemsStayOnOneLane(t *testing.T) {
	for nanos, shared := range map[float64]bool{3e3: false, 100e3: true} {
		b := newBuilder(1)
		load := b.stage(plan.Load, 0, 1, plan.UnitPoint, 500, 0)
		b.stage(plan.Store, 0, 1, plan.UnitPoint, 500, 0, b.stage(plan.Near, 0, 8, plan.UnitPair32, nanos, 0, load))
		pass := must(HEFT(&b.Problem, must(cpuPlatform(2).Machine(0, 0))))
		if got := slices.ContainsFunc(pass.Slots, func(s plan.Slot) bool { return s.Lane != 0 }); got != shared {
			t.Errorf("near tasks of %g ns: slots %v", nanos, pass.Slots)
		}
	}
}

func TestConsumersStayWithTheirInputs(t *testing.T) {
	p := multipole(60)
	st := must(Plan(p, must(cpuPlatform(2).Machine(0, 0))))
	slot := make([]plan.Slot, len(p.Tasks))
	for i, task := range st.Order {
		slot[task] = st.Slots[i]
	}
	var near, all int
	for task := range p.Tasks {
		if p.Tasks[task].Op == plan.Disaggregate {
			from := slot[p.Graph.Preds(task)[0]]
			if all++; from.Lane == slot[task].Lane && slot[task].Start-from.End < 1e6 {
				near++
			}
		}
	}
	if near < all*9/10 {
		t.Errorf("%d of %d disaggregations follow their input on its lane", near, all)
	}
}

func TestGPUsTakeTheirShare(t *testing.T) {
	p := multipole(30)
	count := func(memory costmodel.Size) (ops [plan.NumOps]int) {
		m := must(withGPUs(cpuPlatform(4), 1, memory, 40).Machine(0, 0))
		pass := must(HEFT(p, m))
		for i, s := range pass.Slots {
			if s.Lane != plan.Floating && m.Lanes[s.Lane].GPU {
				ops[pass.Tasks[i].Op]++
			}
		}
		return ops
	}
	if ops := count(1 << 30); ops[plan.Translate] < 5*30 || ops[plan.Near] < 15*30 {
		t.Errorf("a large GPU runs %v", ops)
	}
	if ops := count(1 << 10); ops != [plan.NumOps]int{} {
		t.Errorf("a GPU without room runs %v", ops)
	}
}

func TestCopiesQueueOnALink(t *testing.T) {
	b := newBuilder(1)
	first := b.add(plan.Aggregate, 0, plan.UnitWave32, 700, 8e6)
	second := b.add(plan.Aggregate, 0, plan.UnitWave32, 700, 8e6)
	b.add(plan.Translate, 0, plan.UnitDiagonal32, 700, 1, first, second)
	b.Rank = []int32{0, 0, 1}
	m := must(networked(cpuPlatform(1), 2).Machine(0, 0))
	pass := must(HEFT(&b.Problem, m))
	if got := must(Simulate(&b.Problem, m, Options{Pass: &pass})).Carried(m); !slices.Equal(got, []int64{0, 8e6 + 2}) {
		t.Errorf("the tiers carry %v", got)
	}
	// Half of each output crosses two links of 4 GB/s and 1 µs; the second copy waits for the first.
	if got, want := pass.Makespan(), int64(1000+2*1000001+2000+1000); got != want {
		t.Errorf("makespan %d, want %d", got, want)
	}
}

func TestLowerBoundOfMixedDevices(t *testing.T) {
	b := newBuilder(1)
	for range 10 {
		b.add(plan.Translate, 0, plan.UnitDiagonal32, 1e6, 1)
		b.add(plan.Near, 0, plan.UnitPair32, 1e6, 1)
	}
	// The GPU takes the translations, 13 µs each, and x near tasks of 2003 µs;
	// the core takes the other 10 - x, of 1000.3 µs.
	x := (10*1000.3e3 - 10*13e3) / (2003e3 + 1000.3e3)
	got := must(LowerBound(&b.Problem, must(withGPUs(cpuPlatform(2), 1, 1<<30, 0.5).Machine(0, 0))))
	if want := (Bound{Path: 1000300, Work: int64((10 - x) * 1000.3e3)}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNoiseIsSeededAndUnbiased(t *testing.T) {
	p, m := multipole(60), must(cpuPlatform(1).Machine(0, 0))
	time := func(policy Policy, noise float64, seed uint64) int64 {
		return must(Simulate(p, m, Options{Policy: policy, Noise: noise, Seed: seed})).Makespan
	}
	calm, noisy := time(Dynamic, 0, 1), time(Dynamic, 0.3, 1)
	if noisy != time(Steal, 0.3, 1) || noisy == time(Dynamic, 0.3, 2) {
		t.Error("the noise must depend on the seed, and not on the policy")
	}
	if ratio := float64(noisy) / float64(calm); ratio < 0.98 || ratio > 1.02 {
		t.Errorf("noise changes the total time by a factor of %g", ratio)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	m := must(cpuPlatform(1).Machine(0, 0))
	for want, spoil := range map[string]func(*Problem, *Options){
		"do not each describe":    func(p *Problem, _ *Options) { p.Work = p.Work[1:] },
		"does not come before it": func(p *Problem, _ *Options) { p.Graph.Pred[0] = 40 },
		"there are 1 ranks":       func(p *Problem, _ *Options) { p.Rank = filled(int32(len(p.Tasks)), int32(1)) },
		"out of range":            func(p *Problem, _ *Options) { p.Work[3][plan.UnitBox] = 1e30 },
		"between 0 and 1":         func(_ *Problem, o *Options) { o.Noise = 10 },
		"needs a plan":            func(_ *Problem, o *Options) { o.Pass = nil },
		"not in the problem":      func(_ *Problem, o *Options) { o.Pass.Tasks[1] = o.Pass.Tasks[0] },
		"cannot run on lane 5":    func(_ *Problem, o *Options) { o.Pass.Slots[0].Lane = 5 },
		"deadlocks":               func(_ *Problem, o *Options) { slices.Reverse(o.Pass.Tasks); slices.Reverse(o.Pass.Slots) },
	} {
		p := multipole(1)
		opt := Options{Pass: new(must(HEFT(p, m))), Strict: true}
		spoil(p, &opt)
		if _, err := Simulate(p, m, opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
