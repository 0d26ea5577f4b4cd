PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE audit (number INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "audit" VALUES(1,'{"time":1798781359601,"by":"Owner","deed":"pin","subject":"a/ci","detail":""}');
INSERT INTO "audit" VALUES(2,'{"time":1798781359625,"by":{"Agent":"a"},"deed":"delete","subject":"a/gone","detail":""}');
INSERT INTO "audit" VALUES(3,'{"time":1798781359648,"by":"Owner","deed":"add_key","subject":"ana","detail":"owns a"}');
INSERT INTO "audit" VALUES(4,'{"time":1798781365498,"by":"Owner","deed":"share","subject":"a/ci","detail":"authorized link d0e93c662cb8"}');
CREATE TABLE boards (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "boards" VALUES('a/ci','{"board":{"id":"a/ci","title":"","columns":12,"components":[{"id":"m","type":"metric","title":"","data":{"value":1},"layers":[]},{"id":"n","type":"metric","title":"","data":{"value":5},"layers":[]}]},"placement":{"position":[8.8,0.0,0.0],"rotation":[-0.479425538604203,0.0,0.0,0.8775825618903728],"scale":1.0},"world":null,"agent":"a","audience":"operator","prompts":[],"updated":1798781359592,"seen":0,"placed_by_person":false,"sized_by_person":false,"created":1798781359588,"keeping":{"saved":null,"pinned":false,"pin_suggested":false,"refresh":null,"from_template":null},"refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":null},"form":"Board","seating":{"order":[],"seats":{}},"guests":[],"lent":[]}');
INSERT INTO "boards" VALUES('mine','{"board":{"id":"mine","title":"","columns":3,"components":[]},"placement":{"position":[0.0,0.0,0.0],"rotation":[0.0,0.0,0.0,1.0],"scale":1.0},"world":null,"agent":null,"audience":"operator","prompts":[],"updated":1798781359610,"seen":1798781359610,"placed_by_person":true,"sized_by_person":false,"created":1798781359610,"keeping":{"saved":{"name":"Mine","icon":""},"pinned":false,"pin_suggested":false,"refresh":null,"from_template":null},"refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":null},"form":"Card","seating":{"order":[],"seats":{}},"guests":[],"lent":[]}');
INSERT INTO "boards" VALUES('today','{"board":{"id":"today","title":"Today","columns":12,"components":[{"id":"a/s","type":"metric","title":"s · a","data":{"value":3},"layers":[]}]},"placement":{"position":[4.4,0.0,0.0],"rotation":[-0.479425538604203,0.0,0.0,0.8775825618903728],"scale":1.0},"world":null,"agent":null,"audience":"operator","prompts":[],"updated":1798781359626,"seen":0,"placed_by_person":false,"sized_by_person":false,"created":1798781359626,"keeping":{"saved":{"name":"Today","icon":"sun"},"pinned":false,"pin_suggested":false,"refresh":null,"from_template":null},"refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":null},"form":"Board","seating":{"order":[],"seats":{}},"guests":[],"lent":[]}');
CREATE TABLE changes (number INTEGER PRIMARY KEY, board TEXT NOT NULL, list TEXT NOT NULL) STRICT;
INSERT INTO "changes" VALUES(1,'a/ci','[{"Keep":{"saved":{"name":"CI","icon":"bolt"},"pinned":false,"pin_suggested":true,"refresh":{"prompt":"Look again","schedule":"07:00","event":"deployed"},"from_template":null}}]');
INSERT INTO "changes" VALUES(2,'a/ci','[{"Refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":1798786800000}}]');
INSERT INTO "changes" VALUES(3,'a/ci','[{"Keep":{"saved":{"name":"CI","icon":"bolt"},"pinned":true,"pin_suggested":false,"refresh":{"prompt":"Look again","schedule":"07:00","event":"deployed"},"from_template":null}}]');
INSERT INTO "changes" VALUES(4,'a/ci','[{"Columns":9},{"SizedByPerson":true}]');
INSERT INTO "changes" VALUES(5,'a/ci','[{"Audience":"roster"}]');
INSERT INTO "changes" VALUES(6,'a/ci','[{"Seat":{"order":["n","m"],"seats":{"n":{"slot":null,"position":{"col":null,"row":null,"width":4,"height":null}}}}}]');
INSERT INTO "changes" VALUES(7,'mine','[{"Seat":{"order":["~1"],"seats":{"~1":{"slot":null,"position":null}}}},{"Guests":[{"component":{"id":"~1","type":"metric","title":"","data":{"value":1},"layers":[]},"world":null,"origin":{"board":"a/ci","component":"m"},"is_absent":false}]}]');
INSERT INTO "changes" VALUES(8,'a/ci','[{"Lent":["m"]}]');
INSERT INTO "changes" VALUES(9,'a/ci','[{"Merge":{"id":"m","patch":{"value":2}}},{"Updated":1798781359617}]');
INSERT INTO "changes" VALUES(10,'mine','[{"Guest":{"Merge":{"id":"~1","patch":{"value":2}}}},{"Updated":1798781359617}]');
INSERT INTO "changes" VALUES(11,'a/ci','[]');
INSERT INTO "changes" VALUES(12,'a/ci','[{"Refreshed":{"running_since":1798781359692,"succeeded":null,"failed":null,"next":1798786800000}}]');
INSERT INTO "changes" VALUES(13,'a/ci','[{"Refreshed":{"running_since":null,"succeeded":null,"failed":[1798781361699,"the engine was stopped during the refresh"],"next":1798786800000}}]');
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
INSERT INTO "counters" VALUES('world',1);
INSERT INTO "counters" VALUES('event',1);
INSERT INTO "counters" VALUES('version_bytes',2276);
CREATE TABLE documents (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "documents" VALUES('tabs','{"open":[{"item":{"Board":"a/ci"},"is_kept":true},{"item":{"Board":"today"},"is_kept":true}],"windows":[{"id":0,"item":{"Board":"mine"},"is_out":true,"geometry":{"position":[10,20],"size":[640,480]}}]}');
INSERT INTO "documents" VALUES('marks','{"groups":{"g":{"name":"Ours","members":[{"Board":"a/ci"},{"World":1}]}},"arrows":{"r":{"ends":[{"Edge":{"Board":"a/ci"}},{"In":[1,[1.0,0.0,2.0]]}],"label":"Here"}},"bookmarks":{"b":{"name":"Start","viewpoint":{"camera":{"focus":[0.0,0.0,0.0],"yaw":0.0,"pitch":1.0,"radius":5.0},"moment":[1,7]}}}}');
INSERT INTO "documents" VALUES('runs','{"a":{"started":1798781359650,"finished":1798781359674}}');
INSERT INTO "documents" VALUES('web-url','"http://127.0.0.1:33733"');
CREATE TABLE events (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "events" VALUES(1,'["a",{"id":1,"time":1798781359692,"canvas":"ci","deed":{"Refresh":{"prompt":"Look again","cause":"manual"}}}]');
CREATE TABLE keys (
    hash BLOB PRIMARY KEY, name TEXT NOT NULL, revoked INTEGER NOT NULL DEFAULT 0, state TEXT NOT NULL
) STRICT;
INSERT INTO "keys" VALUES(X'025BC6C55980066D209C682F7D2A8122BDE1C25B97F79FAF62BB81EBD0C39E55','ana',0,'{"name":"ana","holder":{"Person":{"a":"owns"}},"created":1798781359648}');
CREATE TABLE shares (
    id TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE, board TEXT NOT NULL, revoked INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL
) STRICT;
INSERT INTO "shares" VALUES('d0e93c662cb8',X'654C73B35F6AC4E0299C22527527504E75434A07C42026AED4A6EDB77C9320FA','a/ci',0,'{"share":{"id":"d0e93c662cb8","board":"a/ci","scope":"authorized","created":1798781365497,"expires":null},"board_created":1798781359588}');
CREATE TABLE sign_ins (hash BLOB PRIMARY KEY, key BLOB NOT NULL, expires INTEGER NOT NULL) STRICT;
CREATE TABLE templates (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "templates" VALUES('builds','[{"Agent":"a"},{"version":1,"id":"builds","name":"Builds","description":"","icon":"","tags":["ci"],"setup_prompt":"Fetch","components":[{"id":"rate","type":"metric","title":"Rate","data_hint":"Green","data":{"value":null},"position":{"col":null,"row":null,"width":3,"height":null}}]}]');
INSERT INTO "templates" VALUES('theirs','["Imported",{"version":1,"id":"theirs","name":"Theirs","description":"","icon":"","tags":[],"setup_prompt":"","layout":"brief","components":[{"id":"kv","type":"kv","title":"","data":{"pairs":[]},"slot":"body"}]}]');
CREATE TABLE versions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    board TEXT NOT NULL,
    cause TEXT NOT NULL,
    is_last INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    title TEXT NOT NULL,
    updated INTEGER NOT NULL,
    components INTEGER NOT NULL,
    state TEXT NOT NULL
) STRICT;
INSERT INTO "versions" VALUES(1,'a/ci','replaced',1,1798781359592,'ci',1798781359588,2,'{"board":{"id":"a/ci","title":"","columns":12,"components":[{"id":"m","type":"metric","title":"","data":{"value":0},"layers":[]},{"id":"n","type":"metric","title":"","data":{"value":5},"layers":[]}]},"placement":{"position":[8.8,0.0,0.0],"rotation":[-0.479425538604203,0.0,0.0,0.8775825618903728],"scale":1.0},"world":null,"agent":"a","audience":"operator","prompts":[],"updated":1798781359588,"seen":0,"placed_by_person":false,"sized_by_person":false,"created":1798781359588,"keeping":{"saved":null,"pinned":false,"pin_suggested":false,"refresh":null,"from_template":null},"refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":null},"form":"Board","seating":{"order":[],"seats":{}},"guests":[],"lent":[]}');
INSERT INTO "versions" VALUES(2,'a/ci','patched',0,1798781359617,'CI',1798781359592,2,'{"board":{"id":"a/ci","title":"","columns":9,"components":[{"id":"m","type":"metric","title":"","data":{"value":1},"layers":[]},{"id":"n","type":"metric","title":"","data":{"value":5},"layers":[]}]},"placement":{"position":[8.8,0.0,0.0],"rotation":[-0.479425538604203,0.0,0.0,0.8775825618903728],"scale":1.0},"world":null,"agent":"a","audience":"roster","prompts":[],"updated":1798781359592,"seen":0,"placed_by_person":false,"sized_by_person":true,"created":1798781359588,"keeping":{"saved":{"name":"CI","icon":"bolt"},"pinned":true,"pin_suggested":false,"refresh":{"prompt":"Look again","schedule":"07:00","event":"deployed"},"from_template":null},"refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":1798786800000},"form":"Board","seating":{"order":["n","m"],"seats":{"n":{"slot":null,"position":{"col":null,"row":null,"width":4,"height":null}}}},"guests":[],"lent":["m"]}');
INSERT INTO "versions" VALUES(3,'a/gone','cleared',1,1798781359624,'Gone',1798781359623,1,'{"board":{"id":"a/gone","title":"Gone","columns":12,"components":[{"id":"m","type":"metric","title":"","data":{"value":9},"layers":[]}]},"placement":{"position":[4.4,0.0,0.0],"rotation":[-0.479425538604203,0.0,0.0,0.8775825618903728],"scale":1.0},"world":null,"agent":"a","audience":"operator","prompts":[],"updated":1798781359623,"seen":0,"placed_by_person":false,"sized_by_person":false,"created":1798781359623,"keeping":{"saved":null,"pinned":false,"pin_suggested":false,"refresh":null,"from_template":null},"refreshed":{"running_since":null,"succeeded":null,"failed":null,"next":null},"form":"Board","seating":{"order":[],"seats":{}},"guests":[],"lent":[]}');
CREATE TABLE views (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "views" VALUES('main','{"camera":{"focus":[0.0,0.0,0.0],"yaw":0.0,"pitch":1.0,"radius":5.0},"theme":"Dark","window_size":null,"window_position":null,"outline_hidden":false,"minimap_hidden":false,"active_tab":null,"inspector_hidden":false,"active_world":null,"selected":null,"playheads":{}}');
CREATE TABLE worlds (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
INSERT INTO "worlds" VALUES(1,'{"id":1,"info":{"name":"hall","up":"y","bounds":null,"agent":null},"placement":{"position":[-9.0,0.0,0.0],"rotation":[0.0,0.0,0.0,1.0],"scale":1.0},"look":{"up":null,"cut":"Auto","clip_box":null,"styles":{}},"recording":"recordings/2027-01-01-052919-hall.mcap","recorded_bytes":362,"status":"Finished","imported_from":null,"readings":null,"is_log":false,"warnings":[],"driver":null,"reach":null,"writer":null,"placed_by_person":true}');
CREATE INDEX changes_by_board ON changes (board);
CREATE INDEX versions_by_board ON versions (board);
CREATE INDEX versions_by_worth ON versions (is_last);
CREATE TRIGGER version_added AFTER INSERT ON versions BEGIN
    UPDATE counters SET value = value + octet_length(NEW.state) WHERE name = 'version_bytes';
END;
CREATE TRIGGER version_dropped AFTER DELETE ON versions BEGIN
    UPDATE counters SET value = value - octet_length(OLD.state) WHERE name = 'version_bytes';
END;
CREATE UNIQUE INDEX working_keys ON keys (name) WHERE NOT revoked;
CREATE INDEX sign_ins_by_key ON sign_ins (key);
CREATE INDEX shares_by_board ON shares (board);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',3);
COMMIT;
