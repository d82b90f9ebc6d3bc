"""A heading as plain English words, which is how every other module looks at it."""

import re
import unicodedata
from functools import lru_cache

TRANSLATIONS = {
    "time": "tiempo tiempos tempo tempos tempi temps zeit laufzeit dauer duree duracion duracao czas cas tid tijd aika "
    "sure zaman waktu timp vrijeme vreme время час 时间 耗时 時間 시간",
    "seconds": "segundos segundo seg secondes secondi sekunden sekundy sekund detik saniye secunde "
    "сек секунд секунды 秒",
    "ms": "milli milisegundos milissegundos millisecondes millisekunden мс 毫秒",
    "us": "microsegundos microssegundos мкс",
    "ns": "nanosegundos нс",
    "mean": "promedio media medio moyenne moyen mittelwert durchschnitt sredni srednia ortalama среднее 平均",
    "stddev": "desviacion desvio ecart odchylenie \u03c3",
    "size": "tamano tamanho tam taille dimensione groesse grosse rozmiar velikost boyut ukuran размер размерность 规模",
    "elements": "elementos elementi elemente элементов",
    "threads": "hilos hebras watki watkow vlakna потоки потоков поток 线程数 线程",
    "processes": "procesos processos processi prozesse procesy processus процессы процессов 进程数",
    "cores": "nucleos coeurs kerne",
    "run": "ejecucion execucao corrida repeticion repeticao intento prueba rodada essai lauf durchlauf iteracion "
    "iteracao proba deneme запуск",
    "algorithm": "algoritmo algorithme algorithmus algorytm algoritma алгоритм 算法",
    "method": "metodo methode metoda метод",
    "file": "archivo arquivo fichier datei plik файл",
    "input": "entrada entree eingabe",
    "case": "caso",
    "instance": "instancia",
    "operation": "operacion operacao operacja операция",
    "speedup": "aceleracion aceleracao przyspieszenie ускорение 加速比",
    "efficiency": "eficiencia efficacite efficienza effizienz эффективность",
    "memory": "memoria memoire speicher pamiec память",
    "number": "numero cantidad quantidade anzahl liczba количество число",
    "of": "de di",
}
"""The languages in which public results are most often headed, without accents."""
ENGLISH = {word: english for english, words in TRANSLATIONS.items() for word in words.split()}


@lru_cache(maxsize=16384)
def words_of(name: str) -> str:
    """`mean_time_ms` of `meanTime (ms)` and of `Promedio tiempo (ms)`, and `gb_per_s` of `GB/s`."""
    spelt = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.replace("'s ", " "))
    spelt = re.sub(r"(?i)/(?= ?(s|secs?|\w*second|[mun]s|min|op|iter|cycle)\b)", " per ", spelt).lower()
    spelt = spelt.replace("%", " percent ").replace("µ", "u").replace("μ", "u")
    return "_".join(ENGLISH.get(_without_accents(word), word) for word in re.findall(r"[^\W_]+", spelt))


def _without_accents(word: str) -> str:
    letters = "".join(sign for sign in unicodedata.normalize("NFD", word) if not unicodedata.combining(sign))
    return unicodedata.normalize("NFC", letters)


def anywhere(words: str) -> str:
    """A pattern for a name that holds one of these words."""
    return rf"(.*_)?({words})(_.*)?"
