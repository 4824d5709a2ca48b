"""A thread pool over google-genai that sends what a run sends, and stores nothing: `bare_pool.py CALLS AT_ONCE`."""

import sys
from concurrent.futures import ThreadPoolExecutor

from google import genai
from google.genai import types

calls, at_once = map(int, sys.argv[1:])
client = genai.Client()
config = types.GenerateContentConfig(
    tools=[types.Tool(google_search=types.GoogleSearch())],
    automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    store=False,
)


def ask(number):
    prompt = f"Which accounting app is best for business number {number}?"
    return list(client.models.generate_content_stream(model="gemini-3.8-flash", contents=prompt, config=config))


with ThreadPoolExecutor(at_once) as pool:
    assert all(events[-1].candidates[0].finish_reason for events in pool.map(ask, range(calls)))
