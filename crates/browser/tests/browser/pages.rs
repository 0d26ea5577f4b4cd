use std::sync::Arc;

use canvas_browser::{Input, Modifiers, Page, Session, Settings};

use crate::{BLUE, GREEN, Tab, VIEW, page, server::Server, turn};

const BOX: &str = "<div id=box style='width: 50px; height: 50px; background: blue'></div>";

#[test]
fn frames_show_the_page_and_follow_size_scale_and_theme() {
    let Some(_turn) = turn() else { return };
    let js = "const tell = () => console.error(`${innerWidth}x${innerHeight}@${devicePixelRatio}`);
              tell(); onresize = tell; box.onclick = event => console.error('at', event.x, event.y)";
    let css = "#box { border-bottom: 10px solid currentColor }".into();
    let mut tab = Tab::open(Page { css, ..page(BOX, js) });
    let sight = tab.shows(49, 49, BLUE);
    assert_eq!(sight.frame.unwrap().dimensions(), (200, 100));
    assert_eq!(sight.problems, ["200x100@1".into()]);
    tab.shows(50, 49, VIEW.theme.background);
    tab.shows(5, 55, VIEW.theme.text);

    (tab.view.size, tab.view.scale) = ([900.0, 400.0], 2.0);
    (tab.view.theme.dark, tab.view.theme.background, tab.view.theme.text) = (false, [250; 3], [20; 3]);
    assert_eq!(tab.shows(1799, 799, [250; 3]).frame.unwrap().dimensions(), (1800, 800));
    tab.shows(99, 99, BLUE);
    tab.shows(5, 110, [20; 3]);
    tab.says("900x400@2");
    tab.click([40.0, 30.0]);
    tab.says("at 40 30");
}

#[test]
fn the_pointer_the_wheel_and_keys_reach_the_page() {
    let Some(_turn) = turn() else { return };
    let js = "box.onclick = () => { box.style.background = 'lime'; field.focus() };
              box.onmouseleave = () => console.error('left');
              onwheel = event => console.error('wheel', event.deltaY);
              onkeydown = event => console.error(event.key, event.keyCode, event.shiftKey);
              field.onchange = () => console.error('typed', field.value)";
    let tab = Tab::open(page(&format!("{BOX}<input id=field>"), js));
    tab.shows(10, 10, BLUE);
    tab.click([10.0, 10.0]);
    tab.shows(10, 10, GREEN);
    tab.session.send(Input::Wheel([0.0, 40.0]));
    tab.says("wheel 40");
    tab.session.send(Input::Leave);
    tab.says("left");
    let press = |code: &str| Input::Key { code: code.into(), down: true };
    let shift = |shift| Input::Modifiers(Modifiers { shift, ..Default::default() });
    let text = |text: &str| Input::Text(text.into());
    for input in
        [shift(true), press("KeyA"), text("A"), shift(false), text("地図x"), press("Backspace"), press("Enter")]
    {
        tab.session.send(input);
    }
    tab.says("A 65 true");
    assert!(tab.says("typed").problems.contains(&"typed A地図".into()));
}

#[test]
fn webgl_draws() {
    let Some(_turn) = turn() else { return };
    let js = "const gl = scene.getContext('webgl2'); gl.clearColor(0, 1, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT)";
    Tab::open(page("<canvas id=scene></canvas>", js)).shows(10, 10, GREEN);
}

#[test]
fn listed_libraries_load_in_order_and_no_others() {
    let Some(_turn) = turn() else { return };
    let server = Server::start(|path| {
        let body = match path {
            "/first@7" => "var order = ['first']",
            "/second;a,b.js?v=1&copy" => "order.push('second')",
            "/module.js" => "export const color = 'lime'",
            "/style.css" => "#box { margin-left: 100px }",
            "/data.json" => "[42]",
            _ => return ("404 Not Found".into(), vec![]),
        };
        ("200 OK".into(), body.into())
    });
    let paths = ["/first@7", "/second;a,b.js?v=1&copy", "/module.js", "/style.css", "/data.json", "/missing.js"];
    let root = server.url("");
    let js = format!(
        "import {{ color }} from '{root}/module.js';
         box.style.background = color;
         await import('{root}/unlisted.js').catch(() => {{}});
         await fetch('{root}/data.json?secret').catch(() => {{}});
         console.error(order.join(), (await (await fetch('{root}/data.json')).json())[0])"
    );
    let page = Page { libraries: paths.map(|path| server.url(path)).into(), ..page(BOX, &js) };
    let tab = Tab::open_with(page, Settings { fetcher: server.fetcher(), ..Default::default() });
    tab.shows(110, 10, GREEN);
    tab.says("first,second 42");
    tab.says("missing.js was not fetched: the server answered 404");
    tab.says(&format!("not in libraries: {root}/unlisted.js"));
    assert_eq!(server.heads().len(), paths.len());
}

#[test]
fn script_errors_are_reported_with_their_lines() {
    let Some(_turn) = turn() else { return };
    let tab = Tab::open(page("<p>\n<script>(</script><!--", "'</script>';\n\nnothing()"));
    tab.says("ReferenceError: nothing is not defined (js, line 3)");
    tab.says("SyntaxError: Unexpected end of input (html, line 2)");
}

#[test]
fn an_unseen_page_is_paused_and_a_movement_ends_on_its_last_frame() {
    let Some(_turn) = turn() else { return };
    let js = "let count = 0, end = Infinity; onclick = () => end = count + 30;
              (function step() {
                box.style.background = ++count < end ? `rgb(${count % 256} 0 0)` : 'lime';
                if (count < end) requestAnimationFrame(step);
              })()";
    let page = Arc::new(page(BOX, js));
    let (ring, rings) = std::sync::mpsc::channel();
    let session = Session::start(&page, VIEW, Arc::new(move || _ = ring.send(())));
    let tab = Tab { session: session.unwrap(), page, view: VIEW };
    // One ring is for the first frame, and with nobody looking the next is for the pause.
    for _ in 0..2 {
        rings.recv_timeout(std::time::Duration::from_secs(90)).unwrap();
    }
    assert!(tab.session.look(VIEW).was_paused);
    tab.click([10.0, 10.0]);
    tab.shows(10, 10, GREEN);
}
