BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE alert (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	at BIGINT NOT NULL, 
	kind VARCHAR NOT NULL, 
	"values" JSON NOT NULL, 
	seen BOOLEAN NOT NULL, 
	delivered BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "alert" VALUES(1,'run_failed:1:1799078057640',1799078057640,'run_failed','{"set": "Buyers", "failed": 1}',0,0);
INSERT INTO "alert" VALUES(2,'budget:day:2027-01-04:50000000',1799078057842,'budget','{"period": "day", "limit": 50000000, "used": 456560000}',0,0);
CREATE TABLE brand (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	own BOOLEAN NOT NULL, 
	colour INTEGER NOT NULL, 
	sites JSON NOT NULL, 
	aliases JSON NOT NULL, exclusions JSON DEFAULT '[]' NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "brand" VALUES(1,'Acme',1,0,'["a.example"]','[]','[]');
INSERT INTO "brand" VALUES(2,'Borea',0,1,'["b.example"]','[]','[]');
CREATE TABLE call (
	id INTEGER NOT NULL, 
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
	batch VARCHAR, 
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
	options VARCHAR, 
	answer VARCHAR, 
	text VARCHAR, links_retry_at BIGINT, alive_until BIGINT, import_id INTEGER, fingerprint BIGINT, written_at BIGINT, log BIGINT, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "call" VALUES(1,'174100b8ff10d2c8c40b2be6',1798818842668,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',2000498891419149316,NULL,'de95bf89c80b9a639de01360','complete',NULL,121,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'erased',NULL,'{"system":"An old instruction","repeat":2}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(2,'f20009cd322663b8ef01d30d',1798818842768,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',2000498891419149316,NULL,'de95bf89c80b9a639de01360','complete',NULL,120,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'erased',NULL,'{"system":"An old instruction","repeat":1}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(3,'43349c90dd76c7ffde0397f3',1799078044773,'playground','ann@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,19,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'deleted',NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(4,'86ecd871de5486dc76c3414a',1799078044797,'playground','ann@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',1366049927769501907,NULL,'56247cbee21ab9dad8a62a50','complete',NULL,21,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"日本語で「短く」答える","temperature":0.5,"time_range":["2026-01-01","2026-06-30"],"repeat":3}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 4.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(5,'35124b551fb4cd2a1e5c5c63',1799078044812,'playground','ann@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',1366049927769501907,NULL,'56247cbee21ab9dad8a62a50','complete',NULL,30,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"日本語で「短く」答える","temperature":0.5,"time_range":["2026-01-01","2026-06-30"],"repeat":1}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 5.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(6,'c16281def2e5fad0f8ef2a75',1799078044886,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',7168519320591273654,NULL,'13c02bf0e9a6954c404954de','complete',NULL,8,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"image_count":1,"repeat":1}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 6.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(7,'994a5be4585a7c57b1670a9e',1799078044935,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',961473525348443126,NULL,'52c077e99861b167ed500b3e','complete',NULL,23,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"First","repeat":1}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 7.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(8,'5d6954b021be5566ee6e3c68',1799078044946,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',961473525348443126,NULL,'52c077e99861b167ed500b3e','complete',NULL,18,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"First","repeat":2}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 8.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(9,'0b68b124e891693bd86e61b2',1799078045017,'playground','local','openai','openai','gpt-5.5','gpt-5.5',961473525348443126,NULL,'3dfa5fd628d701a6ccc41aa5','complete',NULL,760,4,2,2,3016,331,25010000,20000000,0,NULL,0,1,1,0,NULL,NULL,'{"system":"Second","max_searches":2,"repeat":1}','{"engine":"openai","model":"gpt-5.5","sources":[{"domain":"smallbiz-weekly.example","title":"Pricing | smallbiz-weekly.example","uri":"https://smallbiz-weekly.example/pricing","page":"https://smallbiz-weekly.example/pricing"},{"domain":"openwiki.example","title":"Guide | openwiki.example","uri":"https://openwiki.example/guide","page":"https://openwiki.example/guide"},{"domain":"quillsum.example","title":"Features | quillsum.example","uri":"https://quillsum.example/features","page":"https://quillsum.example/features"},{"domain":"tallyfox.example","title":"Features | tallyfox.example","uri":"https://tallyfox.example/features","page":"https://tallyfox.example/features"}],"segments":[{"start":0,"end":120,"sources":[0,1],"confidence":[null,null]},{"start":265,"end":325,"sources":[2,0],"confidence":[null,null]},{"start":451,"end":516,"sources":[0,3,1],"confidence":[null,null,null]},{"start":715,"end":771,"sources":[0],"confidence":[null]},{"start":841,"end":906,"sources":[1],"confidence":[null]}],"queries":["compared reviews","compared 2027"],"searches":2,"usage":{"input":3016,"output":331},"finish_reason":"completed","spans_inferred":true,"id":"93a20218809b1e1a","time":"2027-01-04T15:54:07Z"}','Most small teams now keep their books in the cloud, and the leading tools differ mainly in **automation** and **price**. ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing)) ([openwiki.example](https://openwiki.example/guide))

### Leading options

*   **Quillsum** includes payroll and invoicing in one plan. ([quillsum.example](https://quillsum.example/features)) ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing))
*   **Tallyfox** connects to more than 74 banks and card issuers. ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing)) ([tallyfox.example](https://tallyfox.example/features)) ([openwiki.example](https://openwiki.example/guide))

### What to check

Moving a year of records typically takes 7 days or less. ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing)) Digital records must be kept searchable for at least seven years. ([openwiki.example](https://openwiki.example/guide)) The right choice depends on your workflow, so try two of them with last month''s figures.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(10,'28bc71a08db27fe9b5bd02ac',1799078047931,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,14,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'deleted',NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(11,'5e9dc966151dbabd56801463',1799078049559,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',7529602888092367773,NULL,NULL,'complete',NULL,103,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"Be brief"}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 10.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(12,'34650102a054d720cbd4d9c9',1799078057178,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,18,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 11.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(13,'8d05c87e199a467d1b70e9fb',1799078057248,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.7-flash',3076083777385352027,1,NULL,'unknown','broken',10,0,NULL,NULL,NULL,NULL,NULL,NULL,53550000,NULL,0,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(14,'64ac80501a1d3f2389f5a53c',1799078057310,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,10,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 14.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(15,'aec104e08e1a60481b616800',1799078057351,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,10,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 15.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(16,'707bab38f3a68da4e3424b5c',1799078057405,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.7-flash',8460491706962231405,1,NULL,'failed','invalid',4,0,0,NULL,NULL,NULL,0,0,0,NULL,0,1,0,0,NULL,'Bad request.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(17,'e3c8f6122d41db9c8cf9ac37',1799078057451,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,9,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 16.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(18,'6d444746ad010f3c46b81ace',1799078057492,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,11,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 17.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(19,'108161af7e93bd47afdc1a16',1799078057535,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,7,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 18.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(20,'6154646a8928793114002041',1799078057580,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,8,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 19.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(21,'c01b8f3d41559b1633ecc20b',1799078057671,'monitor','bob@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'unknown','broken',2,0,NULL,NULL,NULL,NULL,NULL,NULL,17900000,NULL,0,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(22,'dc1c2808538eda5ad34b8c57',1799078057701,'monitor','bob@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,13,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 22.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(23,'731d813fb388f60f2516a0e4',1799078057743,'monitor','bob@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,11,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 23.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "call" VALUES(26,'32b68f26e3a9ec7464e4477e',1796860800000,'import','local','gemini','import',NULL,'gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 26.',NULL,NULL,2,4032903655270680,1796860800000,6348997329380293706);
INSERT INTO "call" VALUES(27,'151d62aa524f2c8026a52c78',1796979600000,'import','local','gemini','import',NULL,'gemini-3.8-flash',5054294283955354390,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 27.',NULL,NULL,2,2038113402481916,1796979600000,6348997329380293706);
INSERT INTO "call" VALUES(28,'6a8d9db0f145e7a5dfe95ec3',1797066000000,'import','local','gemini','import',NULL,'gemini-3.8-flash',145580029370166232,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 28.',NULL,NULL,2,2000950431650795,1797066000000,6348997329380293706);
CREATE TABLE category (
	domain VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (domain)
);
CREATE TABLE day_revision (
	day VARCHAR NOT NULL, 
	revision VARCHAR NOT NULL, 
	PRIMARY KEY (day)
);
INSERT INTO "day_revision" VALUES('2027-01-04','448b1f86f856');
INSERT INTO "day_revision" VALUES('2027-01-01','392a8786770c');
INSERT INTO "day_revision" VALUES('2026-12-09','e4d7f5d3af37');
INSERT INTO "day_revision" VALUES('2026-12-11','e4d7f5d3af37');
INSERT INTO "day_revision" VALUES('2026-12-12','3e3dcc76bbc5');
CREATE TABLE exchanged (
	id BIGINT NOT NULL, 
	import_id INTEGER, 
	PRIMARY KEY (id)
);
INSERT INTO "exchanged" VALUES(6782737330459363262,NULL);
INSERT INTO "exchanged" VALUES(4262622051678776832,NULL);
INSERT INTO "exchanged" VALUES(3615800290140312673,NULL);
INSERT INTO "exchanged" VALUES(4180066422585745831,NULL);
INSERT INTO "exchanged" VALUES(3343522978371772329,NULL);
INSERT INTO "exchanged" VALUES(3408706253191906443,NULL);
INSERT INTO "exchanged" VALUES(7177634341605751404,NULL);
INSERT INTO "exchanged" VALUES(2199728116568263510,NULL);
INSERT INTO "exchanged" VALUES(5787157554230195321,NULL);
CREATE TABLE finding (
	call_id INTEGER NOT NULL, 
	scan_id BIGINT NOT NULL, 
	body VARCHAR NOT NULL, 
	PRIMARY KEY (call_id)
);
INSERT INTO "finding" VALUES(1,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"]}');
INSERT INTO "finding" VALUES(2,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"]}');
INSERT INTO "finding" VALUES(4,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(5,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(6,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(7,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(8,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(9,742213226654881024,'{"cited":[{"domain":"smallbiz-weekly.example","rank":1,"page":"https://smallbiz-weekly.example/pricing","chars":131.0,"weighted":95.4564,"segments":[0,1,2,3],"leads":3,"domain_segments":4},{"domain":"openwiki.example","rank":2,"page":"https://openwiki.example/guide","chars":117.5,"weighted":76.4379,"segments":[0,2,4],"leads":1,"domain_segments":3},{"domain":"quillsum.example","rank":3,"page":"https://quillsum.example/features","chars":22.5,"weighted":17.523,"segments":[1],"leads":1,"domain_segments":1},{"domain":"tallyfox.example","rank":4,"page":"https://tallyfox.example/features","chars":16.0,"weighted":9.7045,"segments":[2],"domain_segments":1}],"queries":["compared reviews","compared 2027"]}');
INSERT INTO "finding" VALUES(11,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(12,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(14,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(15,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(17,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(18,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(19,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(20,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(22,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(23,742213226654881024,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(26,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(27,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
INSERT INTO "finding" VALUES(28,742213226654881024,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["Acme\tc9b86486"],"queries":["q"]}');
CREATE TABLE held (
	import_id INTEGER NOT NULL, 
	first_call INTEGER NOT NULL, 
	last_call INTEGER NOT NULL, 
	PRIMARY KEY (import_id, first_call, last_call)
);
CREATE TABLE import_log (
	id INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	author VARCHAR NOT NULL, 
	first_file VARCHAR NOT NULL, 
	files INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "import_log" VALUES(1,1799078060300,'local','',1);
INSERT INTO "import_log" VALUES(2,1799078064325,'local','log.jsonl',1);
CREATE TABLE preference (
	name VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "preference" VALUES('believed_time','{"believed":1799078044606,"doubted":null}');
INSERT INTO "preference" VALUES('history_days','730');
INSERT INTO "preference" VALUES('erasure_mark','"447d9ff680f3af78"');
INSERT INTO "preference" VALUES('daily_cap','"50"');
CREATE TABLE prompt (
	id BIGINT NOT NULL, 
	text VARCHAR NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "prompt" VALUES(2000498891419149316,'An erased question');
INSERT INTO "prompt" VALUES(1366049927769501907,'どの会計ソフト？');
INSERT INTO "prompt" VALUES(7168519320591273654,'What is this?');
INSERT INTO "prompt" VALUES(961473525348443126,'Compared');
INSERT INTO "prompt" VALUES(7529602888092367773,'From the command line');
INSERT INTO "prompt" VALUES(3076083777385352027,'Best ledger?');
INSERT INTO "prompt" VALUES(8460491706962231405,'Cheapest ledger?');
INSERT INTO "prompt" VALUES(5054294283955354390,'Logged 1');
INSERT INTO "prompt" VALUES(145580029370166232,'Logged 2');
CREATE TABLE prompt_set (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "prompt_set" VALUES(1,'Buyers');
CREATE TABLE run (
	id INTEGER NOT NULL, 
	set_id INTEGER NOT NULL, 
	models JSON NOT NULL, 
	repeats INTEGER NOT NULL, 
	concurrency INTEGER NOT NULL, 
	author VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	reason VARCHAR, 
	started_at BIGINT NOT NULL, 
	finished_at BIGINT, 
	spent_nano BIGINT NOT NULL, detail VARCHAR, owner VARCHAR, active_at BIGINT, unanswered JSON DEFAULT '{}' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "run" VALUES(1,1,'["gemini-3.8-flash", "gemini-3.7-flash"]',2,8,'local','finished',NULL,1799078057126,1799078057634,178850000,NULL,NULL,1799078057614,'{"gemini-3.7-flash": 0}');
INSERT INTO "run" VALUES(2,1,'["gemini-3.8-flash"]',2,8,'bob@example.com','paused','user',1799078057651,NULL,53700000,NULL,NULL,1799078057776,'{"gemini-3.8-flash": 0}');
CREATE TABLE scan (
	id BIGINT NOT NULL, 
	terms JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "scan" VALUES(742213226654881024,'["Acme\tc9b86486", "Borea\tc9b86486"]');
CREATE TABLE schedule (
	id INTEGER NOT NULL, 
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
	PRIMARY KEY (id)
);
INSERT INTO "schedule" VALUES(1,1,'["gemini-3.8-flash"]',2,'weekly',0,9,0,'local',1,1799658000000,1799078057825,1);
CREATE TABLE set_item (
	set_id INTEGER NOT NULL, 
	prompt_id BIGINT NOT NULL, 
	position INTEGER, 
	tags JSON NOT NULL, 
	PRIMARY KEY (set_id, prompt_id)
);
INSERT INTO "set_item" VALUES(1,3076083777385352027,0,'[]');
INSERT INTO "set_item" VALUES(1,8460491706962231405,1,'[]');
CREATE TABLE sign_out (
	author VARCHAR NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (author)
);
CREATE TABLE slot (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	prompt_id BIGINT NOT NULL, 
	model VARCHAR NOT NULL, 
	repeat INTEGER NOT NULL, 
	state VARCHAR NOT NULL, 
	attempts INTEGER NOT NULL, 
	worker VARCHAR, 
	call_id INTEGER, 
	problem VARCHAR, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_slot UNIQUE (run_id, prompt_id, model, repeat)
);
INSERT INTO "slot" VALUES(1,1,3076083777385352027,'gemini-3.8-flash',0,'done',1,'w',12,NULL);
INSERT INTO "slot" VALUES(2,1,3076083777385352027,'gemini-3.7-flash',0,'done',2,'w',14,NULL);
INSERT INTO "slot" VALUES(3,1,8460491706962231405,'gemini-3.8-flash',0,'done',1,'w',15,NULL);
INSERT INTO "slot" VALUES(4,1,8460491706962231405,'gemini-3.7-flash',0,'failed',1,'w',16,'invalid');
INSERT INTO "slot" VALUES(5,1,3076083777385352027,'gemini-3.8-flash',1,'done',1,'w',17,NULL);
INSERT INTO "slot" VALUES(6,1,3076083777385352027,'gemini-3.7-flash',1,'done',1,'w',18,NULL);
INSERT INTO "slot" VALUES(7,1,8460491706962231405,'gemini-3.8-flash',1,'done',1,'w',19,NULL);
INSERT INTO "slot" VALUES(8,1,8460491706962231405,'gemini-3.7-flash',1,'done',1,'w',20,NULL);
INSERT INTO "slot" VALUES(9,2,3076083777385352027,'gemini-3.8-flash',0,'done',2,'w',22,NULL);
INSERT INTO "slot" VALUES(10,2,8460491706962231405,'gemini-3.8-flash',0,'done',1,'w',23,NULL);
INSERT INTO "slot" VALUES(11,2,3076083777385352027,'gemini-3.8-flash',1,'waiting',0,NULL,NULL,NULL);
INSERT INTO "slot" VALUES(12,2,8460491706962231405,'gemini-3.8-flash',1,'waiting',0,NULL,NULL,NULL);
CREATE TABLE spend (
	quarter INTEGER NOT NULL, 
	nano BIGINT NOT NULL, 
	PRIMARY KEY (quarter)
);
INSERT INTO "spend" VALUES(1998975,456560000);
CREATE TABLE throttle (
	connection VARCHAR NOT NULL, 
	next_turn BIGINT NOT NULL, 
	held_until BIGINT NOT NULL, 
	PRIMARY KEY (connection)
);
CREATE TABLE worker (
	id VARCHAR NOT NULL, 
	alive_until BIGINT NOT NULL, 
	serves_schedules BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_call_at ON call (at);
CREATE INDEX ix_call_batch ON call (batch) WHERE batch IS NOT NULL;
CREATE INDEX ix_call_pending ON call (at) WHERE status = 'pending';
CREATE INDEX ix_call_prompt_id ON call (prompt_id);
CREATE INDEX ix_slot_claimed ON slot (worker) WHERE state = 'claimed';
CREATE INDEX ix_slot_run_state ON slot (run_id, state);
CREATE INDEX ix_call_import ON call (import_id) WHERE import_id IS NOT NULL;
CREATE INDEX ix_call_log ON call (log) WHERE log IS NOT NULL;
CREATE INDEX ix_call_fingerprint ON call (fingerprint, written_at) WHERE fingerprint IS NOT NULL;
COMMIT;
