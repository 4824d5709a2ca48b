BEGIN TRANSACTION;
CREATE TABLE access_limit (
	who VARCHAR NOT NULL,
	project_id INTEGER NOT NULL,
	PRIMARY KEY (who, project_id),
	CONSTRAINT fk_access_limit_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE "alert" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	"key" VARCHAR NOT NULL,
	at BIGINT NOT NULL,
	kind VARCHAR NOT NULL,
	"values" JSON NOT NULL,
	seen BOOLEAN NOT NULL,
	delivered BOOLEAN NOT NULL,
	project_id INTEGER,
	CONSTRAINT uq_alert UNIQUE ("key"),
	CONSTRAINT fk_alert_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "alert" VALUES(1,'run_failed:1:1798900341223',1798900341223,'run_failed','{"set": "set", "failed": 1}',0,0,1);
CREATE TABLE "brand" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name VARCHAR NOT NULL,
	own BOOLEAN NOT NULL,
	colour INTEGER NOT NULL,
	sites JSON NOT NULL,
	aliases JSON NOT NULL,
	exclusions JSON DEFAULT '[]' NOT NULL,
	project_id INTEGER NOT NULL,
	CONSTRAINT uq_brand UNIQUE (project_id, name),
	CONSTRAINT fk_brand_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "brand" VALUES(1,'Acme',1,0,'["acme.example"]','["\u30a2\u30af\u30e1"]','[]',1);
CREATE TABLE "call" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	"key" VARCHAR NOT NULL,
	at BIGINT NOT NULL,
	origin VARCHAR NOT NULL,
	author VARCHAR NOT NULL,
	engine VARCHAR NOT NULL,
	connection VARCHAR NOT NULL,
	requested_model VARCHAR,
	model VARCHAR,
	prompt_id BIGINT,
	set_id INTEGER,
	status VARCHAR NOT NULL,
	problem VARCHAR,
	latency_ms INTEGER,
	source_count INTEGER NOT NULL,
	searches INTEGER,
	searches_made INTEGER,
	input_tokens INTEGER,
	output_tokens INTEGER,
	tokens_nano BIGINT,
	search_nano BIGINT,
	assumed_nano BIGINT NOT NULL,
	pool VARCHAR,
	allowance INTEGER NOT NULL,
	budgeted BOOLEAN NOT NULL,
	sources_kept BOOLEAN NOT NULL,
	links_followed BOOLEAN NOT NULL,
	removed VARCHAR,
	detail VARCHAR,
	answer VARCHAR,
	text VARCHAR,
	links_retry_at BIGINT,
	alive_until BIGINT,
	import_id INTEGER,
	fingerprint BIGINT,
	written_at BIGINT,
	log BIGINT,
	project_id INTEGER NOT NULL,
	run_id INTEGER,
	variant INTEGER,
	repeat INTEGER,
	CONSTRAINT uq_call UNIQUE ("key", project_id),
	CONSTRAINT fk_call_prompt_id FOREIGN KEY(prompt_id) REFERENCES prompt (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_call_set_id FOREIGN KEY(set_id) REFERENCES prompt_set (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_call_run_id FOREIGN KEY(run_id) REFERENCES run (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_call_import_id FOREIGN KEY(import_id) REFERENCES import_log (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_call_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "call" VALUES(1,'fbd606a31b2039aff999ea56',1717167600000,'import','local','gemini','import',NULL,'gemini-2.0-flash',3117729968302421165,NULL,'complete',NULL,NULL,1,1,1,100,500,210000,35000000,0,'day:gemini-2',1500,0,1,0,'erased',NULL,'{"engine":"gemini","model":"gemini-2.0-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL,NULL,NULL,1,-1509563160507545,1717167600000,NULL,1,NULL,NULL,NULL);
INSERT INTO "call" VALUES(2,'249c79d2b85ed5fe88ed1e22',1798900340484,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',4334595029717075347,1,'complete',NULL,725,2,1,1,100,500,3900000,14000000,0,'month:gemini-3',10,1,1,0,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"acme.example","title":"acme.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/61636d652e6578616d706c65"},{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/622e6578616d706c65"}],"segments":[{"start":0,"end":5,"sources":[0,1],"confidence":[null,null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','東京です。',NULL,NULL,NULL,NULL,NULL,NULL,1,1,0,0);
INSERT INTO "call" VALUES(3,'9426d3d66305c195c43fcb68',1798900341216,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',4334595029717075347,1,'failed','invalid',2,0,0,NULL,NULL,NULL,0,0,0,NULL,0,1,0,0,NULL,'Refused.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,1,0,1);
CREATE TABLE "category" (
	domain VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	project_id INTEGER NOT NULL,
	CONSTRAINT category_pkey PRIMARY KEY (project_id, domain),
	CONSTRAINT fk_category_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "category" VALUES('b.example','unwanted',1);
CREATE TABLE "day_revision" (
	day VARCHAR NOT NULL,
	revision VARCHAR NOT NULL,
	project_id INTEGER NOT NULL,
	CONSTRAINT day_revision_pkey PRIMARY KEY (project_id, day),
	CONSTRAINT fk_day_revision_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "day_revision" VALUES('2024-05-31','242fe87ac76b',1);
INSERT INTO "day_revision" VALUES('2027-01-02','24d9d3041361',1);
CREATE TABLE "exchanged" (
	id BIGINT NOT NULL,
	import_id INTEGER,
	project_id INTEGER NOT NULL,
	CONSTRAINT exchanged_pkey PRIMARY KEY (project_id, id),
	CONSTRAINT fk_exchanged_import_id FOREIGN KEY(import_id) REFERENCES import_log (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_exchanged_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE "finding" (
	call_id INTEGER NOT NULL,
	scan_id BIGINT NOT NULL,
	body VARCHAR NOT NULL,
	CONSTRAINT finding_pkey PRIMARY KEY (call_id),
	CONSTRAINT fk_finding_call_id FOREIGN KEY(call_id) REFERENCES call (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_finding_scan_id FOREIGN KEY(scan_id) REFERENCES scan (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "finding" VALUES(1,2443163112851757020,'{"cited":[{"domain":"acme.example","rank":1,"chars":10.0,"weighted":10.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"]}');
INSERT INTO "finding" VALUES(2,2443163112851757020,'{"cited":[{"domain":"acme.example","rank":1,"chars":2.5,"weighted":2.5,"segments":[0],"leads":1,"domain_segments":1},{"domain":"b.example","rank":2,"chars":2.5,"weighted":2.5,"segments":[0],"domain_segments":1}],"queries":["q"]}');
CREATE TABLE "held" (
	import_id INTEGER NOT NULL,
	first_call INTEGER NOT NULL,
	last_call INTEGER NOT NULL,
	CONSTRAINT held_pkey PRIMARY KEY (import_id, first_call, last_call),
	CONSTRAINT fk_held_import_id FOREIGN KEY(import_id) REFERENCES import_log (id) DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE "import_log" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	at BIGINT NOT NULL,
	author VARCHAR NOT NULL,
	first_file VARCHAR NOT NULL,
	files INTEGER NOT NULL,
	project_id INTEGER NOT NULL,
	number INTEGER NOT NULL,
	CONSTRAINT fk_import_log_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "import_log" VALUES(1,1799066133116,'','',0,1,1);
CREATE TABLE preference (
	name VARCHAR NOT NULL,
	value VARCHAR NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "preference" VALUES('time_zone','"Asia/Tokyo"');
INSERT INTO "preference" VALUES('keep_sources','true');
INSERT INTO "preference" VALUES('monthly_cap','"50"');
INSERT INTO "preference" VALUES('overrides','[{"model":"gemini-3*","effective":"2026-01-01","engine":null,"input_per_million":null,"cached_per_million":null,"output_per_million":null,"search_per_thousand":null,"allowance":10}]');
CREATE TABLE project (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	"key" VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	state VARCHAR NOT NULL,
	monthly_cap_nano BIGINT,
	daily_cap_nano BIGINT,
	CONSTRAINT uq_project UNIQUE ("key")
);
INSERT INTO "project" VALUES(1,'default','default','active',NULL,NULL);
CREATE TABLE prompt (
	id BIGINT NOT NULL,
	text VARCHAR NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "prompt" VALUES(4334595029717075347,'どこ？');
INSERT INTO "prompt" VALUES(3117729968302421165,'A question');
CREATE TABLE "prompt_set" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name VARCHAR NOT NULL,
	project_id INTEGER NOT NULL,
	CONSTRAINT uq_prompt_set UNIQUE (project_id, name),
	CONSTRAINT fk_prompt_set_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "prompt_set" VALUES(1,'set',1);
CREATE TABLE "run" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	set_id INTEGER,
	repeats INTEGER NOT NULL,
	concurrency INTEGER NOT NULL,
	author VARCHAR NOT NULL,
	state VARCHAR NOT NULL,
	reason VARCHAR,
	started_at BIGINT NOT NULL,
	finished_at BIGINT,
	spent_nano BIGINT NOT NULL,
	detail VARCHAR,
	owner VARCHAR,
	active_at BIGINT,
	unanswered JSON DEFAULT '{}' NOT NULL,
	project_id INTEGER NOT NULL,
	"key" VARCHAR NOT NULL,
	kind VARCHAR NOT NULL,
	imported BOOLEAN DEFAULT 0 NOT NULL,
	image_count INTEGER DEFAULT '0' NOT NULL,
	CONSTRAINT uq_run UNIQUE ("key", project_id),
	CONSTRAINT fk_run_set_id FOREIGN KEY(set_id) REFERENCES prompt_set (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_run_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "run" VALUES(1,1,2,8,'local','finished',NULL,1798900340480,1798900341222,17900000,NULL,NULL,NULL,'{}',1,'19aa31b0f9447ae51e4c3aa6','monitor',0,0);
CREATE TABLE scan (
	id BIGINT NOT NULL,
	terms JSON NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "scan" VALUES(2443163112851757020,'["acme", "\u30a2\u30af\u30e1"]');
CREATE TABLE "schedule" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	set_id INTEGER NOT NULL,
	models JSON NOT NULL,
	repeats INTEGER NOT NULL,
	frequency VARCHAR NOT NULL,
	day INTEGER NOT NULL,
	hour INTEGER NOT NULL,
	minute INTEGER NOT NULL,
	author VARCHAR NOT NULL,
	enabled BOOLEAN NOT NULL,
	next_at BIGINT NOT NULL,
	last_at BIGINT,
	last_run_id INTEGER,
	project_id INTEGER NOT NULL,
	CONSTRAINT fk_schedule_set_id FOREIGN KEY(set_id) REFERENCES prompt_set (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_schedule_last_run_id FOREIGN KEY(last_run_id) REFERENCES run (id) ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_schedule_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "schedule" VALUES(1,1,'["gemini-3.8-flash"]',2,'weekly',0,9,0,'local',1,1799020800000,NULL,NULL,1);
CREATE TABLE "set_item" (
	set_id INTEGER NOT NULL,
	prompt_id BIGINT NOT NULL,
	position INTEGER,
	tags JSON NOT NULL,
	CONSTRAINT set_item_pkey PRIMARY KEY (set_id, prompt_id),
	CONSTRAINT fk_set_item_set_id FOREIGN KEY(set_id) REFERENCES prompt_set (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_set_item_prompt_id FOREIGN KEY(prompt_id) REFERENCES prompt (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "set_item" VALUES(1,4334595029717075347,0,'["\u5730\u7406"]');
CREATE TABLE setup (
	id BIGINT NOT NULL,
	body VARCHAR NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "setup" VALUES(8037116625238300921,'{"model":"gemini-3.8-flash"}');
CREATE TABLE sign_out (
	author VARCHAR NOT NULL,
	at BIGINT NOT NULL,
	PRIMARY KEY (author)
);
CREATE TABLE "slot" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	run_id INTEGER NOT NULL,
	prompt_id BIGINT NOT NULL,
	repeat INTEGER NOT NULL,
	state VARCHAR NOT NULL,
	attempts INTEGER NOT NULL,
	worker VARCHAR,
	call_id INTEGER,
	problem VARCHAR,
	variant INTEGER NOT NULL,
	CONSTRAINT uq_slot UNIQUE (run_id, prompt_id, variant, repeat),
	CONSTRAINT fk_slot_run_id FOREIGN KEY(run_id) REFERENCES run (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_slot_prompt_id FOREIGN KEY(prompt_id) REFERENCES prompt (id) DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_slot_call_id FOREIGN KEY(call_id) REFERENCES call (id) ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "slot" VALUES(1,1,4334595029717075347,0,'done',0,'w',2,NULL,0);
INSERT INTO "slot" VALUES(2,1,4334595029717075347,1,'failed',1,'w',3,'invalid',0);
CREATE TABLE "spend" (
	quarter INTEGER NOT NULL,
	nano BIGINT NOT NULL,
	project_id INTEGER NOT NULL,
	CONSTRAINT spend_pkey PRIMARY KEY (quarter, project_id),
	CONSTRAINT fk_spend_project_id FOREIGN KEY(project_id) REFERENCES project (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "spend" VALUES(1998778,17900000,1);
CREATE TABLE throttle (
	connection VARCHAR NOT NULL,
	next_turn BIGINT NOT NULL,
	held_until BIGINT NOT NULL,
	PRIMARY KEY (connection)
);
CREATE TABLE variant (
	run_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	setup_id BIGINT NOT NULL,
	PRIMARY KEY (run_id, position),
	CONSTRAINT fk_variant_run_id FOREIGN KEY(run_id) REFERENCES run (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
	CONSTRAINT fk_variant_setup_id FOREIGN KEY(setup_id) REFERENCES setup (id) DEFERRABLE INITIALLY DEFERRED
);
INSERT INTO "variant" VALUES(1,0,8037116625238300921);
CREATE TABLE worker (
	id VARCHAR NOT NULL,
	alive_until BIGINT NOT NULL,
	serves_schedules BOOLEAN NOT NULL,
	PRIMARY KEY (id)
);
CREATE INDEX ix_call_log ON call (log) WHERE log IS NOT NULL;
CREATE INDEX ix_call_fingerprint ON call (fingerprint, written_at) WHERE fingerprint IS NOT NULL;
CREATE INDEX ix_call_prompt_id ON call (prompt_id);
CREATE INDEX ix_call_import ON call (import_id) WHERE import_id IS NOT NULL;
CREATE INDEX ix_call_pending ON call (at) WHERE status = 'pending';
CREATE INDEX ix_slot_claimed ON slot (worker) WHERE state = 'claimed';
CREATE INDEX ix_slot_run_state ON slot (run_id, state);
CREATE INDEX ix_call_at ON call (at, project_id);
CREATE INDEX ix_call_run ON call (run_id, prompt_id, variant) WHERE run_id IS NOT NULL;
CREATE INDEX ix_run_state ON run (state);
CREATE INDEX ix_run_set ON run (set_id);
CREATE INDEX ix_set_item_prompt ON set_item (prompt_id);
CREATE INDEX ix_slot_prompt ON slot (prompt_id);
CREATE INDEX ix_slot_call ON slot (call_id) WHERE call_id IS NOT NULL;
CREATE INDEX ix_variant_setup ON variant (setup_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('project',1);
INSERT INTO "sqlite_sequence" VALUES('call',3);
INSERT INTO "sqlite_sequence" VALUES('run',1);
INSERT INTO "sqlite_sequence" VALUES('brand',1);
INSERT INTO "sqlite_sequence" VALUES('prompt_set',1);
INSERT INTO "sqlite_sequence" VALUES('schedule',1);
INSERT INTO "sqlite_sequence" VALUES('import_log',1);
INSERT INTO "sqlite_sequence" VALUES('slot',2);
INSERT INTO "sqlite_sequence" VALUES('alert',1);
COMMIT;
