# make: one target for each note.
all: $(patsubst ../vault/%,%,$(wildcard ../vault/Notes/*/*/*.md))
	@:

Notes/%.md: ../vault/Notes/%.md
	touch $@
