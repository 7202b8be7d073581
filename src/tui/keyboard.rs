//! Reading the terminal's events. Windows reports a paste as keys, so there a burst of them is put together again.

use std::io;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers, MouseEventKind};
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::timeout;

/// Nobody types two keys this close together.
const BURST_START: Duration = Duration::from_millis(3);
/// A long paste arrives in pieces.
const BURST_PAUSE: Duration = Duration::from_millis(60);

/// Sends the events that mean something, until the screen or the terminal ends.
pub async fn forward_events(
    mut events: impl Stream<Item = io::Result<Event>> + Unpin,
    sender: UnboundedSender<Event>,
    joins_bursts: bool,
) {
    while let Some(event) = tokio::select! { event = next(&mut events) => event, () = sender.closed() => None } {
        let ready = match character(&event) {
            Some(first) if joins_bursts => join_burst(event, first, &mut events).await,
            _ => vec![event],
        };
        for event in ready {
            // The loop ends by itself once nobody receives.
            drop(sender.send(event));
        }
    }
}

/// Leaves out a hovering mouse and the release of a key.
async fn next(events: &mut (impl Stream<Item = io::Result<Event>> + Unpin)) -> Option<Event> {
    loop {
        match events.next().await?.ok()? {
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            event => return Some(event),
        }
    }
}

/// Gives the key alone, or the paste that it begins. An event that has ended the burst comes after that.
async fn join_burst(
    key: Event,
    first: char,
    events: &mut (impl Stream<Item = io::Result<Event>> + Unpin),
) -> Vec<Event> {
    let mut text = String::from(first);
    let mut is_paste = false;
    let mut after = None;

    while let Ok(Some(event)) = timeout(if is_paste { BURST_PAUSE } else { BURST_START }, next(events)).await {
        let Some(character) = character(&event) else {
            after = Some(event);
            break;
        };
        text.push(character);
        is_paste = true;
    }

    let mut ready = vec![if is_paste { Event::Paste(text) } else { key }];
    ready.extend(after);
    ready
}

/// What a key would be in pasted text. AltGr is reported as Ctrl+Alt, and a line feed as Ctrl+Enter or Ctrl+J.
fn character(event: &Event) -> Option<char> {
    let Event::Key(key) = event else { return None };
    let held = key.modifiers - KeyModifiers::SHIFT;
    match key.code {
        KeyCode::Char(character) if held.is_empty() || held == KeyModifiers::CONTROL | KeyModifiers::ALT => {
            Some(character)
        }
        KeyCode::Char('j') if held == KeyModifiers::CONTROL => Some('\n'),
        KeyCode::Enter => Some('\n'),
        KeyCode::Tab => Some('\t'),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyEvent;
    use futures_util::stream;
    use tokio::sync::mpsc::unbounded_channel;

    use super::*;

    fn key(code: KeyCode, modifiers: KeyModifiers) -> Event {
        Event::Key(KeyEvent::new(code, modifiers))
    }

    fn letter(letter: char) -> Event {
        key(KeyCode::Char(letter), KeyModifiers::NONE)
    }

    /// Each key comes so many milliseconds after the one before, and is released at once, as Windows reports it.
    async fn read(keys: Vec<(u64, Event)>) -> Vec<Event> {
        let pressed = stream::iter(keys).then(|(pause, event)| async move {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            let release = KeyEvent { kind: KeyEventKind::Release, ..event.as_key_event().unwrap() };
            stream::iter([Ok(event), Ok(Event::Key(release))])
        });
        let (sender, mut receiver) = unbounded_channel();
        forward_events(Box::pin(pressed.flatten().fuse()), sender, true).await;
        std::iter::from_fn(|| receiver.try_recv().ok()).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_is_one_paste_also_in_pieces_and_with_alt_gr() {
        let at = key(KeyCode::Char('@'), KeyModifiers::CONTROL | KeyModifiers::ALT);
        let (enter, step) = (key(KeyCode::Enter, KeyModifiers::NONE), key(KeyCode::F(6), KeyModifiers::NONE));
        let keys =
            vec![(0, letter('c')), (0, at), (0, enter), (40, letter('q')), (0, step.clone()), (500, letter('c'))];
        assert_eq!(read(keys).await, [Event::Paste("c@\nq".into()), step, letter('c')]);
    }

    #[tokio::test(start_paused = true)]
    async fn fast_typing_and_a_held_key_stay_keys() {
        let keys = vec![(0, letter('b')), (15, letter('j')), (30, letter('j')), (30, letter('j'))];
        assert_eq!(read(keys).await, [letter('b'), letter('j'), letter('j'), letter('j')]);
    }
}
