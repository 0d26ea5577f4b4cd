use canvas_chat::voice::sentences;
use canvas_model::*;
use rustix::process::{Pid, test_kill_process};

use crate::Window;

/// So many tenths of a second at 16 kHz. Speech comes in bursts.
fn sound(tenths: usize, loudness: f32, is_speech: bool) -> Vec<u8> {
    let sample = |at: usize| if is_speech && at / 1600 % 2 == 1 { 0.0 } else { (at as f32 / 5.0).sin() * loudness };
    (0..tenths * 1600).flat_map(|at| (((sample(at) + 0.05) * 32767.0) as i16).to_le_bytes()).collect()
}

impl Window {
    /// A line of the settings. The script runs in the home, and leaves its process's id in `pid`.
    fn program(&self, role: &str, script: &str) -> String {
        format!("{role} = ['sh', '-c', 'cd {}; echo $$ > pid; {script}']\n", self.home.path().display())
    }

    fn is_program_running(&self) -> bool {
        let pid = std::fs::read_to_string(self.path("pid")).unwrap().trim().parse().unwrap();
        test_kill_process(Pid::from_raw(pid).unwrap()).is_ok()
    }

    /// Holds the key until all of it has been heard.
    fn hold(&mut self, samples: &[u8]) {
        std::fs::write(self.path("sound"), samples).unwrap();
        self.set_up(&self.program("recorder", "cat sound; sleep 1000"));
        self.session.listen(About::default());
        self.until(|window| window.session.levels().unwrap().len() == samples.len() / 1600);
    }

    fn uploads(&self) -> Vec<Vec<u8>> {
        let sent = |order: &ChatOrder| if let ChatOrder::Transcribe(wav) = order { Some(wav.clone()) } else { None };
        self.engine().orders.iter().filter_map(sent).collect()
    }

    fn played(&self) -> String {
        std::fs::read_to_string(self.path("played")).unwrap_or_default()
    }
}

#[test]
fn speech_is_sent_on_release_and_the_microphone_closes() {
    let (mut window, samples) = (Window::new(), sound(10, 0.3, true));
    window.engine().heard = " Show me the map. ";
    window.session.draft = "typed".into();
    window.hold(&samples);
    let levels = window.session.levels().unwrap();
    assert!(levels[0] > 0.6 && levels[2] == 0.0, "{levels:?}");
    assert!(window.is_program_running() && window.uploads().is_empty());
    window.session.stop_listening(true);
    window.until(|window| !window.engine().said().is_empty());
    assert_eq!((window.engine().said(), &*window.session.draft), (vec![("Show me the map.", true)], "typed"));
    assert!(!window.is_program_running());
    let [wav] = &window.uploads()[..] else { panic!("not one upload") };
    assert!(wav.starts_with(b"RIFF") && wav[44..] == samples);
}

#[test]
fn a_tap_silence_and_steady_noise_send_nothing() {
    let cases = [
        (sound(2, 0.3, true), "Keep holding"),
        (sound(10, 0.001, true), "No speech"),
        (sound(10, 0.1, false), "No speech"),
    ];
    for (samples, remark) in cases {
        let mut window = Window::new();
        window.hold(&samples);
        window.session.stop_listening(true);
        assert!(window.remark().starts_with(remark));
        assert!(window.uploads().is_empty() && !window.is_program_running());
    }
}

#[test]
fn what_is_abandoned_or_is_no_words_is_not_said() {
    let mut window = Window::new();
    window.engine().heard = "[BLANK_AUDIO]";
    window.hold(&sound(10, 0.3, true));
    window.session.stop_listening(false);
    window.until(|window| !window.is_program_running());
    window.hold(&sound(8, 0.3, true));
    window.session.stop_listening(true);
    assert!(window.remark().starts_with("No speech"));
    assert_eq!(window.uploads().len(), 1);
    assert!(window.engine().said().is_empty());
}

#[test]
fn a_recorder_that_fails_or_is_missing_is_named() {
    let mut window = Window::new();
    window.set_up(&window.program("recorder", "echo no such device >&2; exit 1"));
    window.session.listen(About::default());
    assert_eq!(window.remark(), "The microphone did not open: sh: no such device");
    assert!(window.session.levels().is_none());
    window.set_up("recorder = ['no-such-recorder']");
    window.session.listen(About::default());
    assert!(window.remark().contains("no-such-recorder"));
}

#[test]
fn a_reply_is_spoken_sentence_by_sentence_as_it_streams() {
    let mut window = Window::new();
    window.set_up(&window.program("player", "cat >> played"));
    window.session.say("Hello".into(), About::default(), true);
    window.until(|window| window.session.transcript.is_at_work());
    window.engine().answer("SPL is **0.91**. It ro", ChatState::Busy);
    window.until(|window| !window.played().is_empty() && !window.session.is_speaking());
    assert_eq!(window.played(), "SPL is 0.91.\n");
    window.engine().answer("SPL is **0.91**. It rose.\n\n```py\nx = 1\n```\nDone", ChatState::Idle);
    window.until(|window| window.played().ends_with("Done\n"));
    assert_eq!(window.played(), "SPL is 0.91.\nIt rose.\nDone\n");
}

#[test]
fn stop_and_speaking_again_silence_a_reply() {
    let silencers: [fn(&mut Window); 2] =
        [|window| window.session.stop(), |window| window.session.listen(About::default())];
    for silence in silencers {
        let mut window = Window::new();
        window.set_up(&(window.program("player", "cat >> played; sleep 1000") + "recorder = ['cat']"));
        window.session.say("Hello".into(), About::default(), true);
        window.until(|window| window.session.transcript.is_at_work());
        window.engine().answer("One. Two. Three.", ChatState::Idle);
        window.until(|window| window.played() == "One.\n");
        assert!(window.session.is_speaking());
        silence(&mut window);
        window.until(|window| !window.is_program_running());
        assert!(!window.session.is_speaking() && window.played() == "One.\n");
    }
}

#[test]
fn only_prose_is_read_aloud_and_more_text_changes_only_the_last_sentence() {
    let answer = "# Results\n\nIt **works. Mostly**, e.g. in `val_unseen` at 0.9! See [the run](https://a.b/c) \
        or https://a.b/d.\n\n| a. b | c |\n|---|---|\n| 1 | 2 |\n\n- One\n- Call `f(x)` now\n\n```sh\nrm x. y\n```\n\n![A map. Big](m.png) 好。是";
    let wanted = [
        "Results",
        "It works.",
        "Mostly, e.g. in val unseen at 0.9!",
        "See the run or",
        "One",
        "Call now",
        "好。",
        "是",
    ];
    assert_eq!(sentences(answer), wanted);
    for (end, _) in answer[..answer.find("![").unwrap()].char_indices() {
        let so_far = sentences(&answer[..end]);
        let whole = so_far.len().saturating_sub(1);
        assert_eq!(so_far[..whole], wanted[..whole], "{:?}", &answer[..end]);
    }
    assert!(sentences(&"word ".repeat(1000)).iter().all(|sentence| sentence.len() < 420));
}
