# A whole PGO build: instrument, train, merge, check, and build again.
#
#   make -j SOURCES=app.cc WORKLOADS='small large'    builds app
#   make accept                                       makes this profile the one to compare with
#
# Each workload is the argument of one training run.

CXX = clang++
CXXFLAGS = -O2
SOURCES = app.cc
WORKLOADS = small large
GATES = --min-similarity 70 --min-total 50 --max-stale 20

.DELETE_ON_ERROR:
.PHONY: accept FORCE

app: $(SOURCES) checked.profdata
	$(CXX) $(CXXFLAGS) -fprofile-use=checked.profdata $(SOURCES) -o $@

# What was built from an older profile goes first, so that a failure further on cannot leave it behind.
instrumented: $(SOURCES) settings
	rm -f app checked.profdata merged.profdata
	$(CXX) $(CXXFLAGS) -fprofile-generate $(SOURCES) -o $@

# Changes only when the settings do, so that a run that is no longer wanted makes the merge out of date.
settings: FORCE
	@echo '$(CXX) $(CXXFLAGS) $(SOURCES) $(WORKLOADS)' | cmp -s - $@ || echo '$(CXX) $(CXXFLAGS) $(SOURCES) $(WORKLOADS)' > $@

runs/%.jsonl: instrumented
	rm -rf $@ runs/$*
	LLVM_PROFILE_FILE=runs/$*/%p.profraw ./instrumented $* > /dev/null
	prof-merge runs/$* -o $@

merged.profdata: $(WORKLOADS:%=runs/%.jsonl)
	prof-merge $^ -o $@

checked.profdata: merged.profdata
	rm -f app $@
	test ! -e accepted.profdata || prof-diff accepted.profdata $< $(GATES)
	prof-encode $< -o $@

accept: merged.profdata
	prof-encode $< -o accepted.profdata
